'use strict';
// The engine is not V8. Packages such as koa require this module only to ask about snapshots, so
// it loads, and any other use fails.

module.exports = {
  ...require('./internal/missing').missingFunctions(
    'v8',
    `cachedDataVersionTag deserialize serialize getHeapCodeStatistics getHeapSnapshot
    getHeapSpaceStatistics getHeapStatistics setFlagsFromString writeHeapSnapshot takeCoverage
    stopCoverage Serializer Deserializer DefaultSerializer DefaultDeserializer GCProfiler`,
  ),
  startupSnapshot: { isBuildingSnapshot: () => false },
};
