'use strict';

require('node:stream');
const { finished } = require('readable-stream/lib/internal/streams/end-of-stream');
const { pipelineImpl } = require('readable-stream/lib/internal/streams/pipeline');
const {
  isIterable,
  isNodeStream,
  isWebStream,
} = require('readable-stream/lib/internal/streams/utils');

/** @param {any} value */
const isOptions = (value) =>
  value &&
  typeof value === 'object' &&
  ![isIterable, isNodeStream, isWebStream].some((is) => is(value));

/** @param {any[]} stages the last may be options */
function pipeline(...stages) {
  return new Promise((resolve, reject) => {
    const { signal, end } = isOptions(stages.at(-1)) ? stages.pop() : {};
    /** @param {unknown} error @param {unknown} value */
    const settle = (error, value) => (error ? reject(error) : resolve(value));
    pipelineImpl(stages.length === 1 && Array.isArray(stages[0]) ? stages[0] : stages, settle, {
      signal,
      end,
    });
  });
}

module.exports = { finished, pipeline };
