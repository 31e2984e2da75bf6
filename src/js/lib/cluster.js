'use strict';
// eddy has no clusters. Packages require this module to ask whether they run in a worker, so it
// loads, and only its use fails.

const EventEmitter = require('./events');
const { missingFunctions } = require('./internal/missing');

module.exports = Object.assign(
  new EventEmitter(),
  { isPrimary: true, isMaster: true, isWorker: false, workers: {}, settings: {} },
  missingFunctions('cluster', 'fork setupPrimary setupMaster disconnect Worker'),
);
