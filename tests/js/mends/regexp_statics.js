// The names are put together, so that nothing can find them in this text.
const names = [...'1239&+`\'_'].map((mark) => `$${mark}`);
names.push(...['Match', 'Paren'].map((end) => `last${end}`), 'input');
const showLast = () => show(JSON.stringify(names.map((name) => RegExp[name])));

for (const match of [
  () => /(a)(b)/.test('<ab>'),
  () => /(never)/.test('ab'),
  () => 'yyyy-MM'.match(/(M+)/).fill('changed'),
  () => 'a1b2c'.replace(/(\d)/g, ''),
  () => 'a1b2c'.replace(/(\d)/, (digit) => digit),
  () => '€1,€2'.split(/(x)?(,)/),
  () => [...'ab'.matchAll(/(a)|(b)/g)],
  () => 'abcdefghijkl'.search(/(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)(k)/),
  () => /y/.exec('x'.repeat(600) + 'y'.padEnd(600)) && /y/.exec('xyz'),
  () => Object.assign(RegExp, { input: 5, $1: 'ignored' }),
]) {
  match();
  showLast();
}
