'use strict';
// process.env is each runtime's own copy, because setenv() is not safe beside other threads.

const { defineError } = require('../errors');

const ERR_INVALID_OBJECT_DEFINE_PROPERTY = defineError(
  'ERR_INVALID_OBJECT_DEFINE_PROPERTY',
  TypeError,
  (accessor) =>
    accessor
      ? "'process.env' does not accept an accessor(getter/setter) descriptor"
      : "'process.env' only accepts a configurable, writable, and enumerable data descriptor",
);

/** @param {Record<string, string>} variables @param {any} name @param {any} value */
function set(variables, name, value) {
  const [key, text] = [`${name}`, `${value}`];
  if (key !== '') variables[key] = text;
  return true;
}

/**
 * Returns an object over `variables` that stores every value as a string.
 * @param {Record<string, string>} variables
 */
function createEnvironment(variables) {
  return new Proxy(variables, {
    set,
    defineProperty(_, name, { get, set: setter, value, configurable, writable, enumerable }) {
      if (configurable && writable && enumerable) return set(variables, name, value);
      throw ERR_INVALID_OBJECT_DEFINE_PROPERTY(get ?? setter);
    },
  });
}

module.exports = { createEnvironment };
