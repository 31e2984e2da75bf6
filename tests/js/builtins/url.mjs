// URLs and their hosts, whole and through the setters.
//
// Node 20 departs from the standard in these cases, which are left out: a label that starts with a
// digit or is empty beside one that is right-to-left;
// a reference with "#" against an opaque base; a port given with a host where there was none; and a
// broken escape beside text that is not ASCII in a query. agree() has the rest.
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const SCHEMES = ['http', 'HTTPS', 'ws', 'ftp', 'file', 'git+ssh', 'mailto', 'blob:https'];
const LETTERS = [
  ...'abzAZ019-_',
  ...'üÜßẞςΣİıяЯ中あ😀ａ①⒈㎒ﬁ℀\u00ad\u0301\u200b\ufffd≠',
  '%41',
  '%C3%BC',
];
const LABELS = [
  'example',
  'localhost',
  'xn--bcher-kva',
  'XN--ZCA',
  'xn--a',
  'xn--0',
  '',
  'a--b',
  '-a',
  '0x7f',
  '256',
  '010',
  '1',
];
const RIGHT_TO_LEFT = [...'אבشيء', '1', '٣', '۴', 'a', '-', '\u05b0'];
const JOINED = [
  'क्\u200dष',
  'क्\u200cष',
  'क\u200dष',
  'a\u200cb',
  'a\u200db',
  'ب\u200cب',
  'ا\u200cب',
  '\u200d',
];
const MARKS = [
  ...'//\\\\..::@?#%&=;[]^|`{}"\'<> \t\n\0\x7f~+é😀\ud800',
  '..',
  '%2e',
  '%2F',
  '%zz',
  'C:',
  'c|',
  'a',
  'b',
  '80',
];
const PARTS = 'href protocol username password host hostname port pathname search hash'.split(' ');

const run = (pieces, most) => several(between(0, most), () => pick(pieces)).join('');
const maybe = (text) => (chance(0.4) ? text : '');
const label = () => (chance(0.5) ? pick(LABELS) : run(LETTERS, 4));
const group = () => pick(['0', '0', '', '1', 'FfFf', '00a', '12345', '1.2.3.4']);
const host = () =>
  oneOf(
    () => several(between(1, 4), label).join(pick([...'....。'])),
    () => `${label()}.example`,
    () => pick([pick(JOINED), pick([...'אش']) + run(RIGHT_TO_LEFT, 3)]) + maybe('.com'),
    () =>
      several(between(1, 5), () => pick([between(0, 300), '0x10', '017', '09', 2 ** 32 - 1])).join(
        '.',
      ),
    () => `[${several(pick([3, 4, 7, 8]), group).join(':')}]`,
  );
const port = () => pick(['', 80, 443, '0021', 8080, 65536, '8x']);
const rest = () =>
  maybe(`/${run(MARKS, 5)}x`) + maybe(`?${run(MARKS, 3)}`) + maybe(`#${run(MARKS, 3)}`);
const slashes = () => pick(['//', '//', '//', '/', '', '\\\\', '///']);
const user = () => (chance(0.2) ? `${run(MARKS, 2)}@` : '');
const server = () => `${maybe('u:p@')}host${maybe(':81')}`;
const query = () =>
  run(MARKS.filter(pick([(mark) => mark < '\x80', (mark) => !/^%(zz)?$/.test(mark)])), 8);
const absolute = (name = host()) =>
  `${pick(SCHEMES)}:${slashes()}${user()}${name}${maybe(`:${port()}`)}${rest()}`;
const base = () =>
  `${pick(['file://', `${pick(SCHEMES.slice(0, -1))}://${server()}`])}/a/b${maybe('?q#f')}`;

const literal = JSON.stringify;
const partsOf = (url) => `((url) => [url.href, url.origin, url.host, url.pathname])(${url})`;
const url = "process.getBuiltinModule('url')";

function change() {
  const part = pick(PARTS);
  const value = {
    protocol: pick(SCHEMES),
    host: `${host()}${maybe(`:${port()}`)}`,
    hostname: host(),
    port: port(),
    href: absolute(),
  }[part];
  const isPadded = value === undefined || (chance(0.2) && !/[\u0590-\u06ff]/.test(value));
  return `{ ${part}: ${literal(`${value ?? ''}${isPadded ? run(MARKS, 4) : ''}`)} }`;
}

export const agree = (expected, actual, expression) =>
  // ".." removes even the first slash of an unknown scheme's path.
  (expected.endsWith('""]') && actual.endsWith('"/"]')) ||
  // Setting a port without a host removes the host, and setting one that is no number removes it.
  /\{ (host: ":|port: "[^\d"])/.test(expression);

export default () =>
  fromForms(2400, [
    () => `new URL(${literal(`http://${host()}/`)}).host`,
    () => `${url}.domainTo${pick(['ASCII', 'Unicode'])}(${literal(host())})`,
    () => `${url}.parse(${literal(`http://${host()}/`)}).host`,
    () => `({ ...${url}.parse(${literal(absolute('example.com').toWellFormed())}) })`,
    () => partsOf(`new URL(${literal(absolute())})`),
    () => partsOf(`new URL(${literal(pick([run(MARKS, 6), absolute('x')]))}, ${literal(base())})`),
    () => partsOf(`Object.assign(new URL(${literal(base())}), ${change()})`),
    () => `((all) => [...all, String(all)])(new URLSearchParams(${literal(query())}))`,
  ]);
