'use strict';
// What lib holds. This file gives the types; tools/pack.js fills in the values.

module.exports = {
  /** @type {string[]} the modules that scripts can require */
  publicIds: [],
};
