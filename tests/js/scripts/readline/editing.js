// Seeded keys edit a line. The line, the cursor and the key events must be Node's after each.
const readline = require('node:readline');
const { PassThrough } = require('node:stream');

const TEXT = ['a', 'b', 'l', 'W', ' ', '.', 'é', '日', '🙂', '\t', '\r'];
const CONTROLS = [...'abefhknpuwy'].map((letter) =>
  String.fromCharCode(letter.charCodeAt(0) - 0x60),
);
const ESCAPES = [
  '[A',
  '[B',
  '[C',
  '[D',
  'OH',
  '[F',
  '[3~',
  '[1;5C',
  '[1;5D',
  '[15;2~',
  'b',
  'f',
  'd',
  '\x7f',
];
const KEYS = [...TEXT, ...TEXT, ...CONTROLS, '\x7f', ...ESCAPES.map((rest) => `\x1b${rest}`)];

process.env.TERM = 'xterm';
let seed = 7;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

const input = new PassThrough();
const output = Object.assign(new PassThrough().resume(), { columns: 20 });
const completer = (line) => [['alpha', 'alps'].filter((each) => each.startsWith(line)), line];
const own = readline.createInterface({ input, output, terminal: true, completer });
own.on('line', (line) => console.log('line', line));
input.on('keypress', (text, key) => console.log(JSON.stringify([text, key])));
own.prompt();
for (let i = 0; i < 600; i++) {
  input.emit('data', KEYS[random(KEYS.length)]);
  console.log(JSON.stringify([own.line, own.cursor, own.getCursorPos()]));
}
console.log(own.history);
own.close();
