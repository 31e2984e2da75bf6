'use strict';
// Reading the options of Intl's constructors.

/**
 * Returns a function that gives an option as a string, checked against its `choices`.
 * @param {string} owner @param {any} options
 * @returns {(name: string, choices?: string[] | RegExp, fallback?: string) => any}
 */
function optionReader(owner, options = {}) {
  return (name, choices, fallback) => {
    const value = options[name];
    if (value === undefined) return fallback;
    const text = `${value}`;
    if (!choices || (Array.isArray(choices) ? choices.includes(text) : choices.test(text)))
      return text;
    throw new RangeError(`Value ${text} out of range for Intl.${owner} options property ${name}`);
  };
}

/** @param {any} options @param {string} name @param {number} least @param {number} most */
function readCount(options, name, least, most) {
  if (options?.[name] === undefined) return undefined;
  const count = Number(options[name]);
  if (count >= least && count <= most) return Math.floor(count);
  throw new RangeError(`${name} value is out of range.`);
}

/** @param {unknown} value */
const optionalFlag = (value) => (value === undefined ? undefined : Boolean(value));

/** @param {object} options @returns {Record<string, any>} those that have a value */
const defined = (options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

module.exports = { defined, optionReader, optionalFlag, readCount };
