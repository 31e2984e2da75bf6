const { Console } = require('node:console');
const util = require('node:util');
const { record } = require('./support/random');

console.group('group %s', 1);
console.table([{ a: 1, b: '世界' }, { a: [1, 2, 3, 4] }, 5]);
console.table(new Map([['key', { a: 1 }]]));
console.groupEnd();
console.count();
console.count();
console.log('%o %j %s %s', [function f() {}].length, { a: 1 }, new Date(0), {
  toString: () => 'own',
});
console.log(
  util.inspect(
    new (class A {
      get b() {
        return 1;
      }
    })(),
    { showHidden: true, getters: true },
  ),
);
console.log(
  util.inspect([1234567.5, 10n ** 9n], { numericSeparator: true }),
  (function () {
    return arguments;
  })(1),
);
const written = [];
new Console({
  stdout: { write: (text) => written.push(text) },
  ignoreErrors: false,
  colorMode: true,
}).warn([1]);
console.log(written, console instanceof Console);

const samples = [
  new Map().keys(),
  async () => {},
  (function* () {})(),
  Object(1n),
  new Proxy([], {}),
  new Uint8Array(),
  Object.create(Date.prototype),
];
for (const sample of samples)
  console.log(
    Object.keys(util.types)
      .filter((name) => util.types[name](sample))
      .sort(),
  );

const options = {
  file: { type: 'string', short: 'f' },
  all: { type: 'boolean', short: 'a', multiple: true },
  depth: { type: 'string', default: '1' },
};
for (const line of [
  '-aafx --depth=2 rest -- -a',
  '--file',
  '--file -a',
  '--all=1',
  '--other',
  '--no-all',
]) {
  record(line, () =>
    util.parseArgs({
      args: line.split(' '),
      options,
      allowPositionals: true,
      allowNegative: true,
      tokens: true,
    }),
  );
}
record('mime', () => new util.MIMEType(' Text/HTML; Charset="utf 8";x;a=b '));
record('env', () => Object.entries(util.parseEnv('A=1 # note\n# B=2\nexport C="x\\ny"\n')).sort());
record('style', () => util.styleText(['bold', 'red'], 'text', { validateStream: false }));
record('strip', () => util.stripVTControlCharacters('\x1b[1mbold\x1b[22m'));
record('errno', () => util.getSystemErrorName(-2));

util
  .promisify((a, callback) => callback(null, a + 1))(1)
  .then(console.log);
util.callbackify(() => Promise.reject(null))((error) => console.log(error.code, error.reason));
process.on('warning', ({ name, code }) => console.log(name, code));
const old = util.deprecate(() => 'result', 'gone soon', 'OLD');
setImmediate(() => console.log(old(), old()));
