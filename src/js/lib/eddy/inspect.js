'use strict';
// eddy:inspect: what the loop is doing.

const { dump, metrics, sampleDelay } = require('binding:inspect');

module.exports = { dump, metrics, sampleDelay };
