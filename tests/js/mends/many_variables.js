const repeat = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join('\n');

const compiling = (line) => (count) => new Function(repeat(count, line));
const LINES = [
  (i) => `const v${i} = v${i >> 1};`,
  (i) => `var v${i} = Math.min(v0);`,
  (i) => `function v${i}() { return v${i + 1}(undefined); }`,
];
show(LINES.every((line) => isLinear(200, compiling(line))));

// Each program means the same in a function with many other variables, however they are declared.
const PROGRAMS = [
  'const a = 1; { const b = 2; } return [a, typeof b, (() => a)()]',
  'let a = 1; { let a = 2; var b = a; } return [a, b]',
  '{ let a = 1; } { return typeof a }',
  '{ let p = 1; } return p',
  '{ let a = 1; { { return (() => () => a)()() } } }',
  'return a; let a',
  'const a = 1; a = 2',
  'const a = 1; (() => { a++ })()',
  'let a; let a',
  'let a; { var a }',
  '{ var a } let a',
  'let p',
  'var p; return p',
  'return [a, a = 3]; var a',
  'try { throw 1 } catch (a) { return a }',
  'try {} catch (a) { let a }',
  '{ function a() { return 4 } } return a()',
  'class A { #x = 5; y = this.#x } return new A().y',
  'const made = []; for (let i = 0; i < 3; i++) made.push(() => i); return made.map((f) => f())',
  'let a = 1; with ({ a: 2, b: 3 }) return [a, b, (() => a)()]',
  'let a = 6; eval("var b = a"); return [b, eval("() => a")()]',
  'return [this.length, arguments[0], (() => [typeof new.target, arguments.length])()]',
  'self = 1; return [typeof self, (() => typeof self)()]',
];
for (const program of PROGRAMS) {
  const results = ['p', 'p = typeof w0'].flatMap((parameters) =>
    ['let', 'var'].map((keyword) => {
      const others = (prefix) => repeat(90, (i) => `${keyword} ${prefix}${i} = ${i};`);
      const inner = `function self(${parameters}) { ${others('w')} ${program}; ${others('x')} }`;
      return outcome(() => new Function(`${others('v')} return (${inner}).call("ab", v89)`)());
    }),
  );
  show(program, '=>', results.join(' | '));
}
