'use strict';
// How the runtime was started.

const startup = {
  flags: /** @type {string[]} */ ([]),
  isWorker: false,
  /** A profile may clear this. A program that is no ES module is then global code, without `require`. */
  commonJs: true,
};

/** @param {string[]} names a flag and its aliases @returns {string[]} each value given for it */
function flagValues(...names) {
  return startup.flags.flatMap((flag, i) => {
    const name = names.find((each) => flag.startsWith(each));
    if (name === undefined) return [];
    return flag === name
      ? startup.flags[i + 1]
      : flag.slice(name.length + (name.length > 2 ? 1 : 0));
  });
}

/** @param {string} name */
const hasFlag = (name) => startup.flags.includes(name);

/** Acts on the flags that set a property. They may grow until the program starts. */
function applyFlags() {
  if (hasFlag('--no-deprecation')) process.noDeprecation = true;
  if (hasFlag('--throw-deprecation')) process.throwDeprecation = true;
  if (hasFlag('--expose-gc')) Object.assign(globalThis, { gc: require('binding:loop').collectGarbage });
}

module.exports = { startup, flagValues, hasFlag, applyFlags };
