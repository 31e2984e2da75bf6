'use strict';
// The URL Standard's hosts. Each parser gives the serialised form, or undefined for a failure.

const { encodeControls, percentDecode } = require('./percent');

const FORBIDDEN = /[\0\t\n\r #/:<>?@[\\\]^|]/;
const FORBIDDEN_IN_DOMAIN = /[\0- #%/:<>?@[\\\]^|\x7f]/;
/** Converting takes quadratic time, and DNS allows a name only 253 bytes. */
const LONGEST_INTERNATIONAL = 4096;
const ENDS_IN_NUMBER = /(^|\.)(\d+|0x[\da-f]*)\.?$/;
const DOTTED_QUAD = /^((0|[1-9]\d{0,2})(\.(?!$)|$)){4}$/;

/** @param {string} part @returns {number} */
function ipv4Number(part) {
  if (/^0x[\da-f]*$/.test(part)) return parseInt(`0${part.slice(2)}`, 16);
  if (/^0[0-7]*$/.test(part)) return parseInt(part, 8);
  return /^[1-9]\d*$/.test(part) ? Number(part) : NaN;
}

/** @param {string} text */
function parseIpv4(text) {
  const numbers = text.replace(/\.$/, '').split('.').map(ipv4Number);
  const last = numbers.pop() ?? NaN;
  if (
    numbers.length > 3 ||
    !numbers.every((each) => each < 256) ||
    !(last < 256 ** (4 - numbers.length))
  )
    return undefined;
  return [24, 16, 8, 0].map((shift, i) => numbers[i] ?? (last >>> shift) & 255).join('.');
}

/** @param {string} text */
function parseIpv6(text) {
  const quadAt = text.lastIndexOf(':') + 1;
  if (text.includes('.', quadAt)) {
    const bytes = text.slice(quadAt).split('.').map(Number);
    if (!DOTTED_QUAD.test(text.slice(quadAt)) || bytes.some((byte) => byte > 255)) return undefined;
    text =
      text.slice(0, quadAt) +
      [0, 2].map((i) => (bytes[i] * 256 + bytes[i + 1]).toString(16)).join(':');
  }
  const [head, tail, extra] = text.split('::').map((half) => (half ? half.split(':') : []));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (extra || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...new Array(missing).fill('0'), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  const whole = `:${groups.map((group) => parseInt(group, 16).toString(16)).join(':')}:`;
  const longest = (whole.match(/(:0){2,}:/g) ?? []).reduce(
    (best, run) => (run.length > best.length ? run : best),
    '',
  );
  return `[${(longest ? whole.replace(longest, '::') : whole).replace(/^:(?!:)|(?<!:):$/g, '')}]`;
}

/**
 * ICU is loaded only for an international name.
 * @param {string} domain @returns {string | undefined}
 */
function toAscii(domain) {
  const lower = domain.toLowerCase();
  if (!/[\x80-\uffff]/.test(domain) && !lower.includes('xn--')) return lower;
  if (domain.length > LONGEST_INTERNATIONAL) return undefined;
  return require('binding:idna').toAscii(domain);
}

/** @param {string} text @param {boolean} special @returns {string | undefined} */
function parseHost(text, special) {
  if (text[0] === '[') return text.endsWith(']') ? parseIpv6(text.slice(1, -1)) : undefined;
  if (!special) return FORBIDDEN.test(text) ? undefined : encodeControls(text);
  const domain = toAscii(percentDecode(text));
  if (!domain || FORBIDDEN_IN_DOMAIN.test(domain)) return undefined;
  return ENDS_IN_NUMBER.test(domain) ? parseIpv4(domain) : domain;
}

module.exports = { parseHost, toAscii };
