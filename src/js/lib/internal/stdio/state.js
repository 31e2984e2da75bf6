'use strict';

/** @type {any[]} by descriptor, the standard streams that a script has asked for */
const streams = [];

/** A stream's method that says whether writing text to a given descriptor would come to the same. */
const IS_TRANSPARENT = Symbol('isTransparent');

/** The listener for errors with which a console covers its own write. */
const ignore = () => {};

module.exports = { streams, IS_TRANSPARENT, ignore };
