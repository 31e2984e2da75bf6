const querystring = require('node:querystring');
const url = require('node:url');
const { pick, several, record } = require('./support/random');

const SCHEMES = ['http:', 'HTTPS:', 'ws:', 'file:', 'git+ssh:', 'mailto:', ''];
const HOSTS = [
  'example.test',
  'EXAMPLE.test:80',
  'a.b:0443',
  'user:p@ss@h',
  'bücher.test',
  'xn--bcher-kva.test',
  '0x7f.1',
  '1.2.3.4.5',
  '[::1]:8',
  '[1:0:0:2:0:0:0:3]',
  '[::ffff:1.2.3.4]',
  'a b',
  '%41',
  'h:99999',
  'localhost',
  '',
];
const SEGMENTS = ['a', 'b.txt', '.', '..', '%2E%2e', '', 'é', 'x y', '{"}', "it's", '%zz', '😀'];
const FIELDS = ['a=1', 'a=2', 'b', '=c', 'd=x+y%20z', 'é=%C3%A9', 'bad=%E2%82', '', "q='~*"];
const BASES = [
  'http://u@base.test:81/one/two?q#f',
  'file:///one/two',
  'git+ssh://h/one/',
  undefined,
];
const PARTS = [
  'href',
  'origin',
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
];

// Node departs from the standard where ".." empties the path of a scheme that is not special.
const path = () => ['p', 'q', 'r', 's', 't', ...several(4, () => pick(SEGMENTS))].join('/');
const query = () => several(4, () => pick(FIELDS)).join('&');
const suffix = () => pick(['', `?${query()}`]) + pick(['', '#', '#a b`']);
const sample = () =>
  pick(SCHEMES) + pick([`//${pick(HOSTS)}/`, `//${pick(HOSTS)}/`, '/', '']) + path() + suffix();
const CHANGES = {
  protocol: () => pick(SCHEMES),
  username: () => pick(SEGMENTS),
  host: () => pick(HOSTS.slice(0, -3)),
  hostname: () => pick(HOSTS.slice(0, -1)),
  port: () => pick(['', '80', '443', '8x', '70000']),
  pathname: path,
  search: query,
  hash: () => pick(SEGMENTS),
};

for (let i = 0; i < 500; i++) {
  const [input, base] = [sample(), pick(BASES)];
  record([input, base], () => PARTS.map((part) => new URL(input, base)[part]));
  const [part, make] = pick(Object.entries(CHANGES));
  const [value, start] = [make(), pick(BASES.slice(0, -1))];
  record([start, part, value], () => Object.assign(new URL(start), { [part]: value }));
  record(['parse', input], () => url.parse(input.replace('HTTPS', 'https')));
  const reference =
    pick(['', '/', '//other.test/']) +
    several(4, () => pick(['a', '.', '..', 'b c'])).join('/') +
    suffix();
  record(['resolve', reference], () =>
    [BASES[0], '/one/two', 'one/two/'].map((from) => url.resolve(from, reference)),
  );

  const text = query();
  record(['querystring', text], () => [
    querystring.parse(text),
    querystring.stringify(querystring.parse(text)),
  ]);
  record(['params', text], () => {
    const address = new URL(`http://h/?${text}`);
    address.searchParams.set('a', text);
    address.searchParams.delete('b');
    address.searchParams.sort();
    return [address, [...address.searchParams]];
  });
  const file = `/${path()}?#\\\n~[`;
  record(['file', file], () => [
    url.pathToFileURL(file),
    url.fileURLToPath(url.pathToFileURL(file)),
  ]);
}
console.log(new URL(BASES[0]), new URLSearchParams('a=1&b=2'), new URLSearchParams('a=1').keys());
