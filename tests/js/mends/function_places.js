class Report {}
for (const name of ['fileName', 'lineNumber', 'columnNumber']) {
  show(name in Report);
  Report[name] = 'mine';
  show(Report[name] === 'mine');
}
