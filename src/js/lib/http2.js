'use strict';
// eddy has no HTTP/2. Packages such as fastify and axios require this module whether or not they
// use it, so it loads, and only its use fails.

module.exports = {
  ...require('./internal/missing').missingFunctions(
    'http2',
    `connect createServer createSecureServer getDefaultSettings getPackedSettings
    getUnpackedSettings performServerHandshake Http2ServerRequest Http2ServerResponse`,
  ),
  constants: {},
};
