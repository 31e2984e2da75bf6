// Classes that only hold data: queries, URLs, MIME types, forms and bodies.
const { resolveObjectURL } = require('node:buffer');
const url = require('node:url');
const { MIMEType } = require('node:util');
const show = require('../support/show');

const visited = (collection) => {
  const seen = [];
  collection.forEach((value, key) => seen.push(`${key}:${value}`));
  return seen;
};
const address = new URL('https://user:pw@example.test:8080/a?x=1&y=2&x=3#h');
const query = address.searchParams;
const mime = new MIMEType('Text/HTML; Charset="utf-8"; q=1');
const form = new FormData();

show(
  () => `${new URLSearchParams({ a: 1, 'b c': '\ud800' })}`,
  () => `${new URLSearchParams(new Map([['k', 'v&w']]))}`,
  () => new URLSearchParams([['alone']]),
  () => new URLSearchParams({ [Symbol.iterator]: 1 }),
  () => [query.size, query.get('x'), query.get('z'), query.getAll('x')],
  () => [query.has('x'), query.has('x', '2'), visited(query), [...query.values()]],
  () => (query.append('é', 'a b'), address.toString()),
  () => query.append('name'),
  () => URLSearchParams.prototype.get.call({}, 'x'),
  () => ((address.href = 'http://other.test/?new=1'), [...query]),
  () => (address.href = 'no scheme'),
  () => [URL.canParse('/a'), URL.canParse('/a', 'http://b.test')],
  () => {
    const name = URL.createObjectURL(new Blob(['kept']));
    const { size } = resolveObjectURL(name);
    URL.revokeObjectURL(name);
    return [size, resolveObjectURL(name)];
  },
  () => ({ ...url.urlToHttpOptions(new URL('https://a%20b:c@[::1]:81/p?q#h')) }),
  () =>
    ['auth', 'fragment', 'search'].map((part) =>
      url.format(new URL('https://a:b@bücher.test/p?q#h'), { [part]: false, unicode: true }),
    ),
  () => [url.domainToASCII('bücher.test'), url.domainToUnicode('xn--bcher-kva.test')],
  () => url.fileURLToPath('file:///a%20b/c'),
  () => url.fileURLToPath('file:///a%2Fb'),
  () => url.fileURLToPath('file://host/a'),
  () => url.fileURLToPath('http://host/a'),
  () => url.fileURLToPath(7),

  () => [mime.type, mime.subtype, mime.params.get('charset'), mime.params.get('absent')],
  () => [[...mime.params], [...mime.params.keys()], [...mime.params.values()]],
  () => (mime.params.delete('q'), JSON.stringify(Object.assign(mime, { type: 'A', subtype: 'B' }))),
  () => (mime.type = 'a b'),
  () => mime.params.set('name', '\n'),

  () => ['a', 'b', 'a', 'c'].forEach((name, i) => form.append(name, i)),
  () => (form.set('a', 'only'), form.delete('b'), visited(form)),
  () => [form.has('a'), form.has('b'), [...form.keys()], [...form.values()]],
  () => new Response('a=1').formData(),
  async () => {
    const response = new Response(new Blob(['twice']).stream());
    return [await response.clone().text(), await response.arrayBuffer()];
  },
  () => new Response('typed', { headers: { 'content-type': 'text/x' } }).blob(),
  () => new Response(require('node:stream').Readable.from(['a', Buffer.from('b')])).text(),
);
