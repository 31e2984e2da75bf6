'use strict';

/**
 * Returns how many of `count` sorted items pass a test that the earlier ones pass, by bisection.
 * @param {number} count @param {(index: number) => boolean} passes
 */
function countWhile(count, passes) {
  let passed = 0;
  while (passed < count) {
    const middle = (passed + count) >>> 1;
    if (passes(middle)) passed = middle + 1;
    else count = middle;
  }
  return passed;
}

module.exports = { countWhile };
