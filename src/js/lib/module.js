'use strict';

const { missingFunctions } = require('./internal/missing');
const { Module } = require('./internal/modules/commonjs');

Object.assign(Module, missingFunctions('module', 'register syncBuiltinESMExports findSourceMap'));
Module.runMain = (main = process.argv[1]) => Module._load(main, null, true);

module.exports = Module;
