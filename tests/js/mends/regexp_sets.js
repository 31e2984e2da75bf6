const subject = 'a-b/c==d::&&\b😀\ud83d';
const patterns = [
  ...['a-b/c', 'c==d', '(?==)=', '(?:::)&&', '(?<name>&)&', '[\\&\\=]+', '[\\q{a\\-|\\b}]', '[[a-c]--b]-'],
  ...['[\\w&&d]::', '\\\\-|\\[-', '😀\ud83d-?', '[a-]', '[==]', '\\&', '\\-', '-\\'],
];

for (const pattern of patterns)
  show(escape(outcome(() => [new RegExp(pattern, 'v').source, new RegExp(pattern, 'v').exec(subject)])));
show(outcome(() => eval('/b\\/c==/v').test(subject)), outcome(() => new RegExp('-', Symbol())));
