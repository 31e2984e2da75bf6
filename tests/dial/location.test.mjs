// A Location resolves as in Node.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

const BASES = [
  'http://a.test/',
  'https://a.test:8443/b/c/d;p?q=1#f',
  'http://u%40:p@[::1]:81/x//y/?z',
  'http://127.0.0.1/%7e/%2F',
];
const STARTS = ['http:', 'HTTPS:', 'http:/', 'http://', 'https://', '//', '\\\\', '/\\', '///'];
const CREDENTIALS = ['u@', 'u:p@', ':p@', '@', ':@', 'a@b:c:d@', 'é %zz=;[|^@'];
const HOSTS = `b.test B.Test b.test. a_b.test bücher.test FAß.test b%C3%BCcher.test ☃.test %41.test
  ａ。test xn--bcher-kva.test 127.0.0.1 127.0.0.1. 127.1 0x7f.1 2130706433 010.0.0.1 1.2.3.4.5 a.1
  256.0.0.1 08.0.0.1 [::1] [0:0:0:0:0:0:0:1] [2001:DB8::0:1] [::1 [v1.a] [1.2.3.4] a%2Fb a%00b a%b
  a|b a<b a{b} a"b a!$&'()*+,;=b`.split(/\s+/);
const PORTS = [':', ':80', ':443', ':0080', ':0', ':65535', ':65536', ':8x', ':99999999999999999999'];
const PIECES = [
  ...'/ / / / . .. ../ ./ // %2e %2E. ... a b.c ? # % %2f %7E é 😀 \\ : @ ; = & +'.split(' '),
  ...'[]|{}`\'"<> \t\n\x01\x7f',
];

let seed = 16;
const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
const pick = (list) => list[below(list.length)];
const maybe = (list) => (below(3) === 0 ? pick(list) : '');

function location() {
  const rest = Array.from({ length: below(8) }, () => pick(PIECES)).join('');
  if (below(2) === 0) return maybe([' ', 'http:', 'https:a.test/']) + rest;
  const origin = pick(STARTS) + maybe(CREDENTIALS) + pick(HOSTS) + maybe(PORTS);
  return origin + (rest && pick(['/', '/', '\\', '?', '#'])) + rest;
}

function inNode(reference, base) {
  let url;
  try {
    url = new URL(reference, base);
  } catch {
    return 'refused';
  }
  const { href, host, protocol } = url;
  if (!/^https?:$/.test(protocol)) return 'refused';
  // libidn2 refuses punctuation in an international label, which nobody can register.
  if (/xn--[^.]*[!"$&'()*+,;=`{}]/.test(host)) return 'refused';
  const target = href.slice(href.indexOf('/', protocol.length + 2)).split('#')[0];
  return `${href} ${host} ${target}`;
}

test('random Locations resolve as in Node', () => {
  const cases = Array.from({ length: 20000 }, () => [pick(BASES), location()]);
  const results = execFileSync(`${process.env.EDDY_BUILD}/tests/dial-url-program`, {
    input: cases.map((pair) => `${pair.join('\0')}\0`).join(''),
    encoding: 'utf8',
    maxBuffer: 1 << 26,
  }).split('\n');
  const differences = cases
    .map(([base, given], i) => ({ base, given, ours: results[i], nodes: inNode(given, base) }))
    .filter(({ ours, nodes }) => ours !== nodes)
    .sort((a, b) => a.given.length - b.given.length);
  assert.equal(differences.length, 0, differences.slice(0, 12).map((one) => JSON.stringify(one)).join('\n'));
  assert.ok(results.filter((result) => result !== 'refused').length > cases.length / 2);
});
