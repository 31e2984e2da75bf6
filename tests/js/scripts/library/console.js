const { Console } = require('node:console');
const { Writable } = require('node:stream');
const { WriteStream } = require('node:tty');
const show = require('../support/show');

/** Gives what `use` writes to a console, without times and frames. */
function written(use, options) {
  let text = '';
  const stdout = new Writable({
    write(chunk, encoding, done) {
      text += chunk;
      done();
    },
  });
  use(new Console({ stdout, ...options }));
  return text.replace(/[\d.]+m?s\b/g, 'TIME').replace(/^ +at .*\n/gm, '');
}

const { getColorDepth, hasColors } = WriteStream.prototype;
process.removeAllListeners('warning').on('warning', ({ message }) => console.log(message));

show(
  () => written((out) => ['info', 'debug', 'dirxml', 'trace'].map((name) => out[name]('%d!', 1))),
  () => written((out) => [out.time('t'), out.timeLog('t', 'half'), out.timeEnd('t')]),
  () => written((out) => [out.assert(true, 'no'), out.assert(false, '%s', 'yes'), out.assert(0)]),
  () => written((out) => [out.count(), out.countReset(), out.count(), out.clear()]),
  () => written((out) => [out.groupCollapsed('g'), out.log('a\nb')], { groupIndentation: 3 }),
  () => written((out) => out.log({ a: { b: 1 } }), { inspectOptions: { depth: 0 } }),
  () => written(() => {}, { inspectOptions: { colors: true }, colorMode: true }),
  () => new Console({}),
  () =>
    [
      { FORCE_COLOR: '2' },
      { FORCE_COLOR: 'no' },
      { NO_COLOR: '', TERM: 'xterm' },
      { TERM: 'dumb' },
      { TMUX: '1' },
      { CI: '1' },
      { CI: '1', TRAVIS: '1' },
      { TERM: 'xterm-256color' },
      { TERM: 'vt100' },
      { COLORTERM: 'truecolor' },
      {},
    ].map((env) => `${getColorDepth(env)} ${hasColors(env)} ${hasColors(256, env)}`),
  () => hasColors(1),
).then(() => written((out) => [out.time(), out.time(), out.timeEnd('x'), out.countReset('y')]));
