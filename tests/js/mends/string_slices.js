const line = 'a line of some length\n'.padStart(100);
const LOOPS = [
  (rest) => rest.slice(rest.indexOf('\n') + 1),
  (rest) => (rest.includes('\n') && rest.startsWith(' ') ? rest.substring(100) : ''),
  (rest) => (rest.charCodeAt(0) && rest.charAt(0) && rest.slice(0, 9) ? rest.substr(100) : ''),
  (rest) => rest.slice(30).trimStart(),
  (rest) => (rest.endsWith('\n') ? rest.slice(0, -100) : ''),
];
const looping = (step) => (count) => {
  for (let rest = line.repeat(count); rest; ) rest = step(rest);
};
show(LOOPS.every((step) => isLinear(400, looping(step))));

// Strings in pieces give the same answers.
const POSITIONS = [undefined, 0, 1, -1, 1023, 2049, -3000, 39000, 2 ** 31 - 1, -(2 ** 31), 1.5, '7'];
const numbers = Array.from({ length: 8000 }, (_, i) => `${i}${i % 1500 ? ',' : '☃'}`).join('');
const brief = (text) => `${text.length}:${text.slice(0, 6)}:${text.toString().slice(-6)}`;
for (const make of [() => numbers, () => numbers.slice(1100), () => `<${numbers}>`]) {
  for (const method of ['slice', 'substring', 'substr']) {
    for (const start of POSITIONS) show(POSITIONS.map((end) => brief(make()[method](start, end))));
  }
  for (const sought of ['', '<', '>', '9,', '250,251', '1500☃', '7999,', 'absent', numbers]) {
    show(POSITIONS.map((from) => make().indexOf(sought, from)), make().lastIndexOf(sought));
    show(['includes', 'startsWith', 'endsWith'].map((method) => make()[method](sought)));
  }
  show(POSITIONS.map((at) => [make().charAt(at), make().charCodeAt(at), make().at(at)]));
}
for (const space of ['', ' \n\u2003', ' '.repeat(128), ' '.repeat(300)]) {
  const padded = () => [space + numbers + '|', '|' + numbers + space, space + numbers + space];
  for (const method of ['trim', 'trimStart', 'trimEnd']) show(padded().map((text) => text[method]().length));
}
