'use strict';
// How many colours a terminal shows, by the conventions of its environment.

const { validateInteger } = require('../validators');

const FORCED_DEPTHS = /** @type {Record<string, number>} */ ({ '': 4, 1: 4, true: 4, 2: 8, 3: 24 });
const CI_WITH_COLORS = [
  'APPVEYOR',
  'BUILDKITE',
  'CIRCLECI',
  'DRONE',
  'GITHUB_ACTIONS',
  'GITLAB_CI',
  'TRAVIS',
];
const BASIC_TERMINALS =
  /ansi|color|linux|^(con\d*x\d|rxvt|screen|xterm|vt100|eterm|cons25|console|cygwin|dtterm|gnome|hurd|jfbterm|konsole|kterm|mlterm|putty|st$)/i;

/** @param {Record<string, string | undefined>} env @returns {number} in bits */
function getColorDepth(env = process.env) {
  const { FORCE_COLOR, TERM = '', COLORTERM } = env;
  if (FORCE_COLOR !== undefined)
    return Object.hasOwn(FORCED_DEPTHS, FORCE_COLOR) ? FORCED_DEPTHS[FORCE_COLOR] : 1;
  if (env.NODE_DISABLE_COLORS !== undefined || env.NO_COLOR !== undefined || TERM === 'dumb')
    return 1;
  if (env.TMUX) return 8;
  if (env.CI) return CI_WITH_COLORS.some((name) => name in env) ? 8 : 1;
  if (
    COLORTERM === 'truecolor' ||
    COLORTERM === '24bit' ||
    /^(mosh|terminator|rxvt-unicode-24bit)$/.test(TERM)
  )
    return 24;
  if (TERM.startsWith('xterm-256')) return 8;
  return BASIC_TERMINALS.test(TERM) || COLORTERM ? 4 : 1;
}

/** @param {any} [count] @param {Record<string, string>} [env] */
function hasColors(count = 16, env = undefined) {
  if (typeof count === 'object' && count && env === undefined) [count, env] = [16, count];
  validateInteger(count, 'count', 2);
  return count <= 2 ** getColorDepth(env);
}

module.exports = { getColorDepth, hasColors };
