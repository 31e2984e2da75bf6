const refusing = (pattern) => (count) => {
  for (let i = 0, text = 'x'.repeat(10 * count); i < count; i++) pattern.test(text);
};
show([/^#/, /(^#)|^-|^\d+/u].every((pattern) => isLinear(30, refusing(pattern))));

const SOURCES = String.raw`^a ^a|b b|^a ^a|^b ^a|c|^b (^a)?b (^a)*b (^a)+?b (^a){0}b (^|c)b (c|^)b
  (?:^a|^c)b (?<=^a)b (?!^)b (?=^)a (^)??b (?:)^a [^a] \^ ^ ^$ (?:^a){0,2}b`.split(/\s+/);
for (const source of SOURCES) {
  for (const flags of ['g', 'gm', 'gy']) {
    const pattern = new RegExp(source, flags);
    show(source, flags, ['aab', 'cb^', 'c\nab'].map((text) => text.replace(pattern, '<$&>')));
  }
}
