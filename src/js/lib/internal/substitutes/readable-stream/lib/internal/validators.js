'use strict';

module.exports = require('../../../../validators');
