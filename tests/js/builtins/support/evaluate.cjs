// Evaluates each line of its input, and writes a line for the outcome to the file that it is given.
const fs = require('node:fs');

/** Shows all that tells two values apart: -0, holes, lone surrogates, and the order of keys. */
function describe(value) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'function';
  if (Object.is(value, -0)) return '-0';
  if (typeof value !== 'object' || value === null) return String(value);
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Error') return value.name;
  if (kind === 'Date') return `Date(${value.getTime()})`;
  if (kind === 'RegExp') return `RegExp(${describe(String(value))}, ${describe(value.lastIndex)})`;
  if (kind.endsWith('ArrayBuffer')) return `${kind}(${new Uint8Array(value)})`;
  if (kind !== 'Array' && Symbol.iterator in value) return `${kind}(${[...value].map(describe)})`;
  const keys = Reflect.ownKeys(value);
  const entry = (key) => `${describe(key)}: ${describe(value[key])}`;
  if (kind !== 'Array') return `{${keys.map(entry).join(', ')}}`;
  const isPlain = keys.length === value.length + 1 && keys.at(-1) === 'length';
  return `[${(isPlain ? Array.prototype.map.call(value, describe) : keys.map(entry)).join(', ')}]`;
}

function outcomeOf(expression) {
  try {
    return describe((0, eval)(expression));
  } catch (error) {
    return `throws ${describe(error)}`;
  }
}

// Each is written at once, so that a crash shows which expression caused it.
const outcomes = fs.openSync(process.argv[2], 'w');
for (const expression of fs.readFileSync(0, 'utf8').split('\n')) {
  fs.writeSync(outcomes, `${outcomeOf(expression)}\n`);
}
