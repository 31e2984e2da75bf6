'use strict';
// util.parseArgs()

const { defineError, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } = require('../errors');
const { validateArray, validateBoolean, validateObject, validateString } = require('../validators');

/** @typedef {Record<string, Record<string, any>>} Options */
/** @typedef {Record<string, any>} Token */

/** @param {string} code @param {string} message */
const failure = (code, message) => defineError(`ERR_PARSE_ARGS_${code}`, TypeError, message)();

/** @param {any} object @param {string} key @returns {any} */
const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/** @param {string} name @param {Record<string, any>} option */
function validateOption(name, option) {
  const place = `options.${name}`;
  validateObject(option, place);
  const [type, short, multiple, fallback] = ['type', 'short', 'multiple', 'default'].map((key) =>
    own(option, key),
  );
  if (type !== 'string' && type !== 'boolean')
    throw ERR_INVALID_ARG_TYPE(`${place}.type`, "('string|boolean')", type);
  if (Object.hasOwn(option, 'short')) {
    validateString(short, `${place}.short`);
    if (short.length !== 1)
      throw ERR_INVALID_ARG_VALUE(`${place}.short`, short, 'must be a single character');
  }
  if (Object.hasOwn(option, 'multiple')) validateBoolean(multiple, `${place}.multiple`);
  if (fallback === undefined) return;
  const validate = type === 'string' ? validateString : validateBoolean;
  if (!multiple) return validate(fallback, `${place}.default`);
  validateArray(fallback, `${place}.default`);
  for (const [i, each] of fallback.entries()) validate(each, `${place}.default[${i}]`);
}

/** @param {string[]} args @param {Options} options @returns {Token[]} */
function tokenize(args, options) {
  /** @type {Token[]} */
  const tokens = [];
  const takesValue = (/** @type {string} */ name) => own(own(options, name), 'type') === 'string';
  let index = 0;

  /** @param {string} name @param {string} rawName @param {string} [inline] */
  function addOption(name, rawName, inline) {
    const token = {
      kind: 'option',
      name,
      rawName,
      index,
      value: inline,
      inlineValue: inline === undefined ? inline : true,
    };
    if (inline === undefined && takesValue(name) && args[index + 1] != null) {
      Object.assign(token, { value: args[++index], inlineValue: false });
    }
    tokens.push(token);
  }

  /** @param {string} group such as "-abc" or "-fFILE" */
  function addShortOptions(group) {
    for (let i = 1; i < group.length; i++) {
      const name =
        Object.keys(options).find((each) => own(options[each], 'short') === group[i]) ?? group[i];
      if (takesValue(name)) return addOption(name, `-${group[i]}`, group.slice(i + 1) || undefined);
      addOption(name, `-${group[i]}`);
    }
  }

  for (let ended = false; index < args.length; index++) {
    const arg = args[index];
    if (ended || arg.length < 2 || arg[0] !== '-')
      tokens.push({ kind: 'positional', index, value: arg });
    else if ((ended = arg === '--')) tokens.push({ kind: 'option-terminator', index });
    else if (arg[1] !== '-') addShortOptions(arg);
    else {
      const equals = arg.indexOf('=', 3);
      const rawName = equals < 0 ? arg : arg.slice(0, equals);
      addOption(rawName.slice(2), rawName, equals < 0 ? undefined : arg.slice(equals + 1));
    }
  }
  return tokens;
}

/**
 * @param {Token} token
 * @param {Record<string, any> | undefined} option
 * @param {boolean} allowPositionals
 */
function checkUse({ name, rawName, value, inlineValue }, option, allowPositionals) {
  if (!option) {
    const advice =
      ". To specify a positional argument starting with a '-', place it at the end of the command " +
      `after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw failure('UNKNOWN_OPTION', `Unknown option '${rawName}'${allowPositionals ? advice : ''}`);
  }
  const names = `${own(option, 'short') ? `-${option.short}, ` : ''}--${name}`;
  let problem;
  if (option.type === 'boolean')
    problem = value !== undefined && `'${names}' does not take an argument`;
  else if (value === undefined) problem = `'${names} <value>' argument missing`;
  else if (!inlineValue && /^-./s.test(value)) {
    const example = rawName.startsWith('--')
      ? `'${rawName}=-XYZ'`
      : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    problem =
      `'${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for ` +
      `'${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`;
  }
  if (problem) throw failure('INVALID_OPTION_VALUE', `Option ${problem}`);
}

/** @returns {string[]} */
function scriptArguments() {
  const evaluated = process.execArgv.some((/** @type {string} */ flag) =>
    /^(-e|-p|--eval|--print)(=|$)/.test(flag),
  );
  return process.argv.slice(evaluated ? 1 : 2);
}

/** @param {Record<string, any>} [config] */
function parseArgs(config = {}) {
  /** @param {string} name @param {boolean} fallback @returns {boolean} */
  function setting(name, fallback) {
    const value = own(config, name) ?? fallback;
    validateBoolean(value, name);
    return value;
  }
  const args = own(config, 'args') ?? scriptArguments();
  validateArray(args, 'args');
  const strict = setting('strict', true);
  const allowPositionals = setting('allowPositionals', !strict);
  const allowNegative = setting('allowNegative', false);
  const wantsTokens = setting('tokens', false);
  /** @type {Options} */
  const options = own(config, 'options') ?? {};
  validateObject(options, 'options');
  for (const [name, option] of Object.entries(options)) validateOption(name, option);

  const tokens = tokenize(args, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === 'positional') {
      const message = `Unexpected argument '${token.value}'. This command does not take positional arguments`;
      if (!allowPositionals) throw failure('UNEXPECTED_POSITIONAL', message);
      positionals.push(token.value);
    }
    if (token.kind !== 'option') continue;
    const negated = allowNegative && token.name.startsWith('no-') && token.value === undefined;
    if (negated) token.name = token.name.slice('no-'.length);
    const option = own(options, token.name);
    if (strict)
      checkUse(token, negated && option?.type !== 'boolean' ? undefined : option, allowPositionals);
    if (token.name === '__proto__') continue;
    const value = token.value ?? !negated;
    if (own(option, 'multiple')) (values[token.name] ??= []).push(value);
    else values[token.name] = value;
  }
  for (const [name, option] of Object.entries(options)) {
    if (name !== '__proto__' && own(option, 'default') !== undefined)
      values[name] ??= option.default;
  }
  return wantsTokens ? { values, positionals, tokens } : { values, positionals };
}

module.exports = { parseArgs };
