// Packages ask these questions of modules that they otherwise leave alone.
console.log(require('node:cluster').isPrimary, require('node:cluster').isWorker);
console.log(require('node:v8').startupSnapshot.isBuildingSnapshot() ? 'building' : 'running');
console.log(Array.isArray(require('node:module').globalPaths));
