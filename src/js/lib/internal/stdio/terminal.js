'use strict';

const binding = require('binding:tty');

/** @param {any} fd @returns {any} the handle of its settings */
function openTerminal(fd) {
  const { defineError } = require('../errors');
  if (fd >> 0 !== fd || fd < 0) {
    throw defineError('ERR_INVALID_FD', RangeError, `"fd" must be a positive integer: ${fd}`)();
  }
  const terminal = binding.open(fd);
  if (typeof terminal !== 'number') return terminal;
  const [code, message] = require('../system-errors').systemErrors.get(terminal) ?? [];
  const text = `TTY initialization failed: uv_tty_init returned ${code} (${message})`;
  const info = { errno: terminal, code, message, syscall: 'uv_tty_init' };
  throw Object.assign(defineError('ERR_TTY_INIT_FAILED', Error, text)(), {
    name: 'SystemError',
    info,
  });
}

module.exports = { openTerminal };
