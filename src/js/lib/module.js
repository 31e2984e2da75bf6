'use strict';

const { defineUnsupported } = require('./internal/errors');
const { Module } = require('./internal/modules/commonjs');

defineUnsupported(Module, 'module', ['register', 'syncBuiltinESMExports', 'findSourceMap']);
Module.runMain = (main = process.argv[1]) => Module._load(main, null, true);

module.exports = Module;
