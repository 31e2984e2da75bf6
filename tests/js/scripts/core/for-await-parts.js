// Files whose loops all lie in functions and classes are repaired part by part.
const { mkdtempSync, rmSync, writeFileSync } = require('fs');
const { tmpdir } = require('os');

const LOOP = 'for await (const x of items()) break;';
const FILES = {
  function: `exports.run = async function () { ${LOOP} };`,
  twoFunctions: `async function a() { ${LOOP} ${LOOP} } /a/.test('');
    async function b() { await a(); log('between'); ${LOOP} }
    exports.run = b;`,
  method: `\nclass A { async #run() { const f = async function () {}; ${LOOP} } run() { return this.#run(); } }
    exports.run = () => new A().run();`,
  functionThenMethod: `\nclass A { static a = async function () { ${LOOP} }; static async b() { ${LOOP} } }
    exports.run = () => A.a().then(A.b);`,
  arrowAfterFunction: `async function other() {}\nexports.run = async () => { ${LOOP} };`,
  outerPrivateName: `exports.run = () => new (class { #x; run = async function () { this.#x; ${LOOP} } })().run();`,
  textBesideCode: `const text = 'async function f() { ${LOOP} }';
    exports.run = async function () { log(text); ${LOOP} };`,
  startInComment: `exports.run = async () => { // async function f() {\n ${LOOP} };`,
};

globalThis.log = console.log;
globalThis.items = async function* () {
  try {
    yield 1;
  } finally {
    await new Promise(setImmediate);
    console.log('closed');
  }
};

(async () => {
  const folder = mkdtempSync(`${tmpdir()}/parts-`);
  for (const [name, source] of Object.entries(FILES)) {
    writeFileSync(`${folder}/${name}.js`, source);
    await require(`${folder}/${name}.js`).run();
    console.log(name, 'ended');
  }
  rmSync(folder, { recursive: true });
})();
