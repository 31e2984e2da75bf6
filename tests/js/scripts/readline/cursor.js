const { Readline, createInterface } = require('node:readline/promises');
const { PassThrough } = require('node:stream');
const show = require('../support/show');

const output = Object.assign(new PassThrough({ encoding: 'utf8' }), { columns: 20 });
const written = () => JSON.stringify(output.read());
const pending = new Readline(output);
const control = (name) => ({ ctrl: true, name });

/** Gives the line and the output after text is typed and keys are pressed. */
async function edited(steps, options) {
  const lines = createInterface({ input: new PassThrough(), output, terminal: true, ...options });
  for (const step of steps) {
    if (typeof step === 'string') lines.write(step);
    else lines.write(null, step);
    await new Promise(setImmediate);
  }
  const outcome = [lines.line, lines.getCursorPos(), written()];
  lines.close();
  return outcome;
}

const [TAB, UP] = [{ name: 'tab' }, { name: 'up' }];
const completer = (line) => [['apple', 'apricot', '', 'apex', 'april'], line];

show(
  () => (pending.cursorTo(1).cursorTo(2, 3).moveCursor(-1, 2).moveCursor(3, -4), written()),
  async () => (await pending.commit(), written()),
  async () => (await pending.clearLine(-1).clearLine(0).clearLine(1).commit(), written()),
  async () => (await pending.clearLine(0).rollback().clearScreenDown().commit(), written()),
  () => pending.clearLine(2),
  () => new Readline({}),
  async () => {
    new Readline(output, { autoCommit: true }).cursorTo(0);
    await new Promise(setImmediate);
    return written();
  },
  () => edited(['one', ' two', { sequence: '\x1f' }, { sequence: '\x1f' }, { sequence: '\x1e' }]),
  async () => {
    const yankOlder = [control('y'), { meta: true, name: 'y' }];
    return (await edited(['a', control('u'), 'b', control('u'), ...yankOlder])).slice(0, 2);
  },
  () => edited(['kept\tand more than a row', control('l')]),
  () => edited(['a', TAB, TAB], { completer }),
  () => edited(['a\n', 'b\n', 'a\n', UP, UP, UP], { removeHistoryDuplicates: true }),
  () => edited([], { completer: 7 }),
  () => edited([], { escapeCodeTimeout: NaN }),
);
