require('../../mends/support.cjs');

function grow(count, chunk) {
  let blob = new Blob([]);
  for (let i = 0; i < count; i++) blob = new Blob([blob, chunk]);
  return blob;
}
show(isLinear(30, (count) => grow(count, new Uint8Array(4096)).slice(1)));

async function main() {
  const bytes = Buffer.from('ab');
  const inner = new Blob([bytes, 'c']);
  const outer = new Blob([bytes, inner, new Blob([]), inner.slice(1), 'é', inner]);
  bytes.fill('x');
  show(outer.size, await outer.text(), await inner.text(), await outer.slice(3, -1).text());
  show(await structuredClone(new Blob([outer, '!'])).text());
  show(await new Response(new File([inner, outer], 'name')).text());
  show((await grow(300, 'xy').text()) === 'xy'.repeat(300));
}
main();
