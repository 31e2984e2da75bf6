'use strict';
// The console. Logging strings loads neither util.inspect() nor streams.
// expose: globalThis.console=module

const { StandardOutput, StreamOutput } = require('./internal/console/output');

const errors = () => require('./internal/errors');
const validators = () => require('./internal/validators');
/** @type {typeof import('./internal/inspect/format') | undefined} */
let formatting;
const IS_CONSOLE = Symbol('console');

/** @typedef {InstanceType<typeof StreamOutput>} Output */

/** @param {number} elapsed in milliseconds */
function describeDuration(elapsed) {
  if (elapsed < 1000) return `${Number(elapsed.toFixed(3))}ms`;
  if (elapsed < 60_000) return `${(elapsed / 1000).toFixed(3)}s`;
  const [hours, minutes] = [Math.floor(elapsed / 3_600_000), Math.floor(elapsed / 60_000) % 60];
  const seconds = ((elapsed % 60_000) / 1000).toFixed(3).padStart(6, '0');
  if (hours === 0) return `${minutes}:${seconds} (m:ss.mmm)`;
  return `${hours}:${`${minutes}`.padStart(2, '0')}:${seconds} (h:mm:ss.mmm)`;
}

/**
 * Gives `self` a console's methods, which work without a `this`.
 * @param {any} self @param {Output} out @param {Output} err @param {Record<string, any>} settings
 */
function equip(self, out, err, { colorMode = 'auto', inspectOptions, groupIndentation = 2 }) {
  let indent = '';
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const timers = new Map();
  const now = () => process.uptime() * 1000;

  /** @param {Output} output */
  function optionsFor(output) {
    const colors = colorMode === 'auto' ? output.hasColors() : colorMode;
    return colors ? { colors, ...inspectOptions } : inspectOptions;
  }

  /** @param {Output} output @param {unknown[]} values */
  function format(output, values) {
    formatting ??= require('./internal/inspect/format');
    return formatting.formatValues(optionsFor(output), values);
  }

  /** @param {Output} output @param {unknown[]} values */
  function print(output, values) {
    const text = values.length === 1 && typeof values[0] === 'string' ? values[0] : format(output, values);
    output.write(`${indent ? indent + text.replaceAll('\n', `\n${indent}`) : text}\n`);
  }

  /** @param {string} method @param {string} label @param {unknown[]} values */
  function printTime(method, label, values) {
    const start = timers.get(label);
    if (start === undefined)
      process.emitWarning(`No such label '${label}' for console.${method}()`);
    else self.log('%s: %s', label, describeDuration(now() - start), ...values);
  }

  /** @param {unknown[]} values */
  function openGroup(values) {
    if (values.length > 0) self.log(...values);
    indent += ' '.repeat(groupIndentation);
  }

  /** @type {Record<string, (...values: any[]) => void>} */
  const methods = {
    log: (...values) => print(out, values),
    info: (...values) => print(out, values),
    debug: (...values) => print(out, values),
    warn: (...values) => print(err, values),
    error: (...values) => print(err, values),
    dir(value, options) {
      const { inspect } = require('./internal/inspect/inspect');
      print(out, [inspect(value, { customInspect: false, ...optionsFor(out), ...options })]);
    },
    time(label = 'default') {
      if (timers.has(`${label}`))
        process.emitWarning(`Label '${label}' already exists for console.time()`);
      else timers.set(`${label}`, now());
    },
    timeEnd(label = 'default') {
      printTime('timeEnd', `${label}`, []);
      timers.delete(`${label}`);
    },
    timeLog: (label = 'default', ...values) => printTime('timeLog', `${label}`, values),
    trace(...values) {
      const trace = { name: 'Trace', message: format(err, values), stack: '' };
      Error.captureStackTrace(trace, methods.trace);
      self.error(trace.stack);
    },
    assert(condition, ...values) {
      if (!condition)
        self.warn(
          `Assertion failed${values.length > 0 ? `: ${values[0]}` : ''}`,
          ...values.slice(1),
        );
    },
    clear() {
      if (out.stream.isTTY && process.env.TERM !== 'dumb') out.write('\x1b[1;1H\x1b[0J');
    },
    count(label = 'default') {
      const count = (counts.get(`${label}`) ?? 0) + 1;
      counts.set(`${label}`, count);
      self.log(`${label}: ${count}`);
    },
    countReset(label = 'default') {
      if (!counts.delete(`${label}`)) process.emitWarning(`Count for '${label}' does not exist`);
    },
    group: (...values) => openGroup(values),
    groupCollapsed: (...values) => openGroup(values),
    groupEnd() {
      indent = indent.slice(groupIndentation);
    },
    table(data, columns) {
      if (columns !== undefined) validators().validateArray(columns, 'properties');
      if (typeof data !== 'object' || data === null) self.log(data);
      else
        self.log(require('./internal/console/table').renderTable(data, columns, optionsFor(out)));
    },
    dirxml: (...values) => print(out, values),
  };

  for (const name in methods) {
    // A subclass's own method wins, and reaches this one through Console.prototype.
    const inherited = self[name];
    self[name] =
      inherited && inherited !== Reflect.get(Console.prototype, name)
        ? inherited.bind(self)
        : methods[name];
  }
  Object.defineProperty(self, IS_CONSOLE, { value: methods });
  for (const [name, output] of Object.entries({ _stdout: out, _stderr: err })) {
    const set = (/** @type {unknown} */ stream) => void (output.given = stream);
    Object.defineProperty(self, name, { get: () => output.stream, set, configurable: true });
  }
  return self;
}

/** @param {Record<string, any>} options */
function validateOptions({ stdout, stderr = stdout, colorMode, inspectOptions, groupIndentation }) {
  for (const [name, stream] of Object.entries({ stdout, stderr })) {
    if (typeof stream?.write === 'function') continue;
    const message = `Console expects a writable stream instance for ${name}`;
    throw errors().defineError('ERR_CONSOLE_WRITABLE_STREAM', TypeError, message)();
  }
  if (colorMode !== undefined)
    validators().validateOneOf(colorMode, 'colorMode', ['auto', true, false]);
  if (groupIndentation !== undefined)
    validators().validateInteger(groupIndentation, 'groupIndentation', 0, 1000);
  if (inspectOptions !== undefined)
    validators().validateObject(inspectOptions, 'options.inspectOptions');
  if (inspectOptions?.colors !== undefined && colorMode !== undefined) {
    const message =
      'Option "options.inspectOptions.color" cannot be used in combination with option "colorMode"';
    throw errors().defineError('ERR_INCOMPATIBLE_OPTION_PAIR', TypeError, message)();
  }
}

/**
 * @this {unknown}
 * @param {any} first options, or a stream
 * @param {unknown} [second]
 * @param {boolean} [third]
 * @returns {any}
 */
function Console(first, second, third) {
  const options =
    !first || typeof first.write === 'function'
      ? { stdout: first, stderr: second, ignoreErrors: third }
      : first;
  validateOptions(options);
  const { stdout, stderr = stdout, ignoreErrors = true } = options;
  const self = Object.prototype.isPrototypeOf.call(Console.prototype, Object(this))
    ? this
    : Object.create(Console.prototype);
  return equip(
    self,
    new StreamOutput(stdout, ignoreErrors),
    new StreamOutput(stderr, ignoreErrors),
    options,
  );
}

const globalConsole = equip({}, new StandardOutput(1), new StandardOutput(2), {});
for (const name of Object.keys(globalConsole)) {
  /** @this {any} @param {unknown[]} values */
  const method = function (...values) {
    this[IS_CONSOLE][name](...values);
  };
  Reflect.set(Console.prototype, name, method);
}
Object.defineProperty(Console, Symbol.hasInstance, {
  value: (/** @type {any} */ value) => !!value?.[IS_CONSOLE],
});
Object.defineProperty(globalConsole, Symbol.toStringTag, { value: 'console', configurable: true });

// These speak to a debugger, and do nothing on Node either unless one is attached.
const forDebugger = { profile() {}, profileEnd() {}, timeStamp() {} };

module.exports = Object.assign(globalConsole, forDebugger, { Console });
