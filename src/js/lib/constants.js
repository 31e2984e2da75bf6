'use strict';

const { dlopen, errno, priority, signals } = require('node:os').constants;

module.exports = Object.freeze({
  ...dlopen,
  ...errno,
  ...priority,
  ...signals,
  ...require('./internal/fs/constants'),
});
