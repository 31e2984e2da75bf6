'use strict';

/** @type {any[]} by descriptor, the standard streams that a script has asked for */
const streams = [];

module.exports = { streams };
