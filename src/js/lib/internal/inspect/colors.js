'use strict';
// util.inspect.colors and util.inspect.styles.

/** @type {Record<string, [number, number]>} the codes that turn each on and off */
const colors = Object.assign(Object.create(null), {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
});

const HUES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
const BRIGHT_HUES = HUES.map((hue) => (hue === 'black' ? 'gray' : `${hue}Bright`));

/** @param {string[]} hues @param {number} first the code of the first in the foreground */
function addHues(hues, first) {
  hues.forEach((hue, i) => (colors[hue] = [first + i, 39]));
  hues.forEach(
    (hue, i) => (colors[`bg${hue[0].toUpperCase()}${hue.slice(1)}`] = [first + 10 + i, 49]),
  );
}
addHues(HUES, 30);
Object.assign(colors, { framed: [51, 54], overlined: [53, 55] });
addHues(BRIGHT_HUES, 90);

const ALIASES = {
  gray: ['grey', 'blackBright'],
  bgGray: ['bgGrey', 'bgBlackBright'],
  dim: ['faint'],
  strikethrough: ['crossedout', 'strikeThrough', 'crossedOut'],
  hidden: ['conceal'],
  inverse: ['swapColors', 'swapcolors'],
  doubleunderline: ['doubleUnderline'],
};
for (const [name, aliases] of Object.entries(ALIASES)) {
  const get = () => colors[name];
  const set = (/** @type {[number, number]} */ codes) => void (colors[name] = codes);
  for (const alias of aliases)
    Object.defineProperty(colors, alias, { get, set, configurable: true });
}

/** @type {Record<string, string>} */
const styles = Object.assign(Object.create(null), {
  special: 'cyan',
  number: 'yellow',
  bigint: 'yellow',
  boolean: 'yellow',
  undefined: 'grey',
  null: 'bold',
  string: 'green',
  symbol: 'green',
  date: 'magenta',
  regexp: 'red',
  module: 'underline',
});

module.exports = { colors, styles };
