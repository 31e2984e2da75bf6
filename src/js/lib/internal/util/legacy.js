'use strict';
// The deprecated parts of util, which old packages still call.

/** @param {string} type */
const isOfType = (type) => (/** @type {unknown} */ value) => typeof value === type;
const types = () => require('../../util/types');

/** @type {Record<string, (...args: any[]) => unknown>} */
module.exports = {
  isArray: Array.isArray,
  isBoolean: isOfType('boolean'),
  isFunction: isOfType('function'),
  isNumber: isOfType('number'),
  isString: isOfType('string'),
  isSymbol: isOfType('symbol'),
  isUndefined: isOfType('undefined'),
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value == null,
  isObject: (value) => typeof value === 'object' && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isBuffer: (value) => require('node:buffer').Buffer.isBuffer(value),
  isDate: (value) => types().isDate(value),
  isRegExp: (value) => types().isRegExp(value),
  isError: (value) =>
    value instanceof Error || Object.prototype.toString.call(value) === '[object Error]',
  _extend: (target, source) =>
    typeof source === 'object' ? Object.assign(target, source) : target,
  log(...values) {
    const [, month, day, , time] = new Date().toString().split(' ');
    require('node:console').log(
      '%s - %s',
      `${Number(day)} ${month} ${time}`,
      require('node:util').format(...values),
    );
  },
};
