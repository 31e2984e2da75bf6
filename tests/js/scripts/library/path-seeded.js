const path = require('node:path');
const { pick, several, record } = require('./support/random');

process.chdir('/');
const NAMES = ['a', 'B.txt', '.x', 'c.tar.gz', '.', '..', 'd.', ''];

function sample(roots, separators) {
  return pick(roots) + several(4, () => pick(NAMES) + pick(separators)).join('') + pick(NAMES);
}

const FLAVOURS = {
  posix: () => sample(['', '', '/', '//'], ['/']),
  win32: () => sample(['', 'C:\\', 'c:/', 'D:', '\\a\\', '\\\\host\\share\\'], ['\\', '/']),
};

for (let i = 0; i < 300; i++) {
  for (const [flavour, make] of Object.entries(FLAVOURS)) {
    const [first, second] = [make(), make()];
    const show = (name, ...args) =>
      record([flavour, name, args], () => path[flavour][name](...args));
    for (const name of ['normalize', 'isAbsolute', 'dirname', 'basename', 'extname'])
      show(name, first);
    // Node gives ".." an extension in parse() when it follows the root.
    if (path[flavour].basename(first) !== '..') show('parse', first);
    show('basename', first, '.txt');
    show('join', first, second);
    show('resolve', first, second);
    show(
      'relative',
      `${flavour === 'posix' ? '' : 'C:\\x\\'}${first.replace(':', '')}`,
      `${flavour === 'posix' ? '' : 'C:\\'}${second.replace(':', '')}`,
    );
    show('format', {
      root: pick(['', '/']),
      dir: pick(['', first]),
      name: pick(NAMES),
      ext: pick(['', 'x', '.y']),
    });
  }
}
