const SOUND = '{"a": [true, null, -0.5e+3, 10], "b\\n\\u00e9": {"c": false}, "": [] }';

function attempt(text, reviver) {
  try {
    JSON.parse(text, reviver);
  } catch (error) {
    show(JSON.stringify(text)?.slice(-100), JSON.stringify(`${error}`));
  }
}

for (let at = 0; at <= SOUND.length; at++) {
  attempt(SOUND.slice(0, at));
  for (const stray of ['', 'x', '0', '"', ',', '\n', '☃'])
    attempt(SOUND.slice(0, at) + stray + SOUND.slice(at + 1));
}
for (const text of [undefined, {}, 'nope', '\ufeff1', '1 2', "'a'", '+1', '.5', '0x1'])
  attempt(text);
attempt('1', () => JSON.parse('{'));
attempt('1', () => {
  throw new RangeError('from the reviver');
});
for (const text of ['"😀" 1', '["😀", 😀]', '"\\☃"', '"\\é"', '"\\u12g"', '[\0]', 'NaN', 'NaNs'])
  attempt(text);
// Deeper than any stack.
attempt('[{"a":'.repeat(100000));
show(JSON.parse.name, JSON.parse.length, Object.keys(JSON));
