// Where an engine puts a column differs, but it must be the same on the first line as on others.
const fs = require('fs');
const vm = require('vm');

const code = 'exports.stack = (() => new Error().stack)();';
const column = ({ stack }) => /:\d+:(\d+)\)?\n/.exec(stack)[1];
const columns = ['', '\n'].map((start, i) => {
  fs.writeFileSync(`${i}.js`, start + code);
  const compiled = {};
  vm.compileFunction(start + code, ['exports'], { filename: 'compiled' })(compiled);
  return `${column(require(`${process.cwd()}/${i}.js`))} ${column(compiled)}`;
});
console.log(columns[0] === columns[1]);

const columnWith = (columnOffset) =>
  column(vm.runInThisContext('/* padding */ new Error()', { columnOffset }));
console.log(columnWith(5) - columnWith(0));
