// The sync, callback and promise forms give the same results and the same errors.
const fs = require('node:fs');
const { promisify } = require('node:util');

const FORMS = {
  sync: (name) => fs[`${name}Sync`],
  callback: (name) => promisify(fs[name]),
  promise: (name) => fs.promises[name],
};

const sorted = (list) => list.map((each) => each.name ?? each).sort();
const CALLS = [
  ['mkdir', ['a/b/c', { recursive: true }], (made) => made.endsWith('a')],
  ['mkdir', ['a']],
  ['writeFile', ['a/é.txt', 'one \ud800 🙂']],
  ['appendFile', ['a/é.txt', '2a', 'hex']],
  ['writeFile', ['a/é.txt', 'x', { flag: 'wx' }]],
  ['writeFile', ['a/broken', Uint8Array.of(0x61, 0xe2, 0x82, 0xff)]],
  ['writeFile', ['a/x', 5]],
  ['readFile', ['a/é.txt']],
  ['readFile', [Buffer.from('a/é.txt'), 'base64']],
  ['readFile', ['a/broken', 'utf8']],
  ['readFile', ['a']],
  ['readFile', ['missing']],
  ['readFile', ['nul\0']],
  ['readFile', ['a/broken', 'klingon']],
  ['truncate', ['a/é.txt', 3]],
  ['chmod', ['a/é.txt', '640']],
  ['utimes', ['a/é.txt', 1.5, new Date(86_400_123)]],
  [
    'stat',
    ['a/é.txt'],
    (s) => [s.size, s.mode, s.atimeMs, s.mtime, s.isFile(), s instanceof fs.Stats],
  ],
  ['stat', ['a', { bigint: true }], (s) => [typeof s.mtimeNs, s.isDirectory()]],
  ['stat', ['a/é.txt/below']],
  ['symlink', ['../é.txt', 'a/b/link']],
  ['readlink', ['a/b/link', 'buffer']],
  ['realpath', ['a/b/link'], (path) => path.slice(process.cwd().length)],
  ['link', ['a/é.txt', 'a/hard']],
  ['copyFile', ['a/hard', 'a/broken', fs.constants.COPYFILE_EXCL]],
  ['rename', ['missing', 'other']],
  ['access', ['missing']],
  [
    'readdir',
    ['a', { withFileTypes: true }],
    (list) => list.map((e) => [e.name, e.parentPath, e.isFile()]),
  ],
  ['cp', ['a', 'copy']],
  ['cp', ['a', 'a/b/inside', { recursive: true }]],
  [
    'cp',
    ['a', 'copy', { recursive: true, verbatimSymlinks: true, filter: (from) => from !== 'a/hard' }],
  ],
  ['readdir', ['copy', { recursive: true }], sorted],
  ['readFile', ['copy/b/link', 'utf8']],
  ['mkdtemp', ['copy/t-'], (made) => made.length],
  ['rmdir', ['a']],
  ['rm', ['a']],
  ['rm', ['missing', { force: true }]],
  ['rm', ['a', { recursive: true }]],
  ['rm', ['copy', { recursive: true }]],
  ['readdir', ['.']],
];

async function main() {
  for (const [form, get] of Object.entries(FORMS)) {
    for (const [name, args, show = (value) => value] of CALLS) {
      try {
        console.log(form, name, show(await get(name)(...args)));
      } catch ({ code, syscall, message }) {
        console.log(form, name, code, syscall, message);
      }
    }
  }
}

main();
