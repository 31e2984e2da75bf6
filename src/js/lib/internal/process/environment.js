'use strict';
// process.env is each runtime's own copy, because setenv() is not safe beside other threads.

/** @param {unknown} accessor */
function badDescriptor(accessor) {
  const message = accessor
    ? "'process.env' does not accept an accessor(getter/setter) descriptor"
    : "'process.env' only accepts a configurable, writable, and enumerable data descriptor";
  return require('../errors').defineError(
    'ERR_INVALID_OBJECT_DEFINE_PROPERTY',
    TypeError,
    message,
  )();
}

/**
 * Returns an object over `variables` that stores every value as a string.
 * @param {Record<string, string>} variables
 * @param {(zone?: string) => void} [setTimeZone] a worker has none: the zone is the whole process's
 */
function createEnvironment(variables, setTimeZone) {
  /** @param {unknown} _ @param {any} name @param {any} value */
  function set(_, name, value) {
    const [key, text] = [`${name}`, `${value}`];
    if (key !== '') variables[key] = text;
    if (key === 'TZ') setTimeZone?.(text);
    return true;
  }
  return new Proxy(variables, {
    set,
    deleteProperty(_, name) {
      if (name === 'TZ') setTimeZone?.(undefined);
      return Reflect.deleteProperty(variables, name);
    },
    defineProperty(_, name, { get, set: setter, value, configurable, writable, enumerable }) {
      if (configurable && writable && enumerable) return set(variables, name, value);
      throw badDescriptor(get ?? setter);
    },
  });
}

module.exports = { createEnvironment };
