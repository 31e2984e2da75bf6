'use strict';
// Most packages want one small thing from util, so each larger part loads when it is first named.

const { defineLazy } = require('./internal/lazy');
const validators = require('./internal/validators');

const errors = () => require('./internal/errors');
const ENV_LINE =
  /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*)).*$/gm;

/** @param {Function} constructor @param {Function} parent */
function inherits(constructor, parent) {
  if (constructor == null) throw errors().ERR_INVALID_ARG_TYPE('ctor', 'Function', constructor);
  if (parent == null) throw errors().ERR_INVALID_ARG_TYPE('superCtor', 'Function', parent);
  if (parent.prototype === undefined)
    throw errors().ERR_INVALID_ARG_TYPE('superCtor.prototype', 'Object', undefined);
  Object.defineProperty(constructor, 'super_', {
    value: parent,
    writable: true,
    configurable: true,
  });
  Object.setPrototypeOf(constructor.prototype, parent.prototype);
}

/** @param {unknown[]} values */
const format = (...values) => require('./internal/inspect/format').formatValues(undefined, values);

/** @param {Record<string, any>} options @param {unknown[]} values */
function formatWithOptions(options, ...values) {
  validators.validateObject(options, 'inspectOptions', { allowArray: true });
  return require('./internal/inspect/format').formatValues(options, values);
}

/** @param {string} text */
function stripVTControlCharacters(text) {
  validators.validateString(text, 'str');
  return require('./internal/inspect/text').stripTerminalCodes(text);
}

/**
 * @param {string | string[]} formats
 * @param {string} text
 * @param {{validateStream?: boolean, stream?: any}} [options]
 */
function styleText(formats, text, { validateStream = true, stream } = {}) {
  validators.validateString(text, 'text');
  validators.validateBoolean(validateStream, 'options.validateStream');
  if (
    validateStream &&
    stream !== undefined &&
    typeof (stream?.write ?? stream?.getWriter) !== 'function'
  ) {
    throw errors().ERR_INVALID_ARG_TYPE(
      'stream',
      ['ReadableStream', 'WritableStream', 'Stream'],
      stream,
    );
  }
  const { colors } = require('./internal/inspect/colors');
  const names = [formats].flat();
  for (const name of names)
    if (!colors[name]) validators.validateOneOf(name, 'format', Object.keys(colors));
  if (validateStream && !require('./internal/console/output').wantsColor(stream ?? process.stdout))
    return text;
  return names.reduceRight(
    (inner, name) => `\x1b[${colors[name][0]}m${inner}\x1b[${colors[name][1]}m`,
    text,
  );
}

/** @param {number} errno */
function getSystemErrorName(errno) {
  validators.validateNumber(errno, 'err');
  if (errno >= 0 || !Number.isSafeInteger(errno))
    throw errors().ERR_OUT_OF_RANGE('err', 'a negative integer', errno);
  return require('./internal/system-errors').errorName(errno);
}

/** @param {any} signal @param {object} resource */
async function aborted(signal, resource) {
  validators.validateAbortSignal(signal ?? null, 'signal');
  validators.validateObject(resource, 'resource', { allowArray: true, allowFunction: true });
  if (signal.aborted) return;
  const { onAbortWhileAlive } = require('./internal/web/events');
  return new Promise((resolve) => onAbortWhileAlive(signal, resource, () => resolve(undefined)));
}

/** @param {string} contents of a .env file @returns {Record<string, string>} */
function parseEnv(contents) {
  validators.validateString(contents, 'content');
  const lines = [...contents.replaceAll('\r', '').matchAll(ENV_LINE)];
  return Object.fromEntries(
    lines.map(([, name, double, single, back, bare]) => [
      name,
      double?.replaceAll('\\n', '\n') ?? single ?? back ?? bare.trim(),
    ]),
  );
}

module.exports = {
  ...require('./internal/util/legacy'),
  aborted,
  format,
  formatWithOptions,
  getSystemErrorMap: () => new Map(require('./internal/system-errors').systemErrors),
  getSystemErrorName,
  inherits,
  parseEnv,
  stripVTControlCharacters,
  styleText,
  toUSVString: (/** @type {unknown} */ value) =>
    require('./internal/web/interface').toUSVString(value),
};

/** @param {() => any} load @param {string[]} names */
function offer(load, ...names) {
  for (const name of names) defineLazy(module.exports, name, () => load()[name]);
}
offer(() => require('./internal/inspect/inspect'), 'inspect');
offer(() => require('./internal/util/callbacks'), 'promisify', 'callbackify');
offer(() => require('./internal/util/deep-equal'), 'isDeepStrictEqual');
offer(() => require('./internal/util/diagnostics'), 'deprecate', 'debuglog');
offer(() => require('./internal/util/mime'), 'MIMEType', 'MIMEParams');
offer(() => require('./internal/util/parse-args'), 'parseArgs');
offer(() => require('./internal/web/encoding'), 'TextEncoder', 'TextDecoder');
defineLazy(module.exports, 'debug', () => require('./internal/util/diagnostics').debuglog);
defineLazy(module.exports, 'types', () => require('./util/types'));
