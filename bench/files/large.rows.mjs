import { linkSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { c, go } from '../harness/programs.mjs';

const FILE_SIZE = 128 << 20;
const [LEVELS, FOLDERS, FILES] = [4, 7, 10];

/**
 * Fills a folder, and returns how many entries lie below it. Links are quicker to make than files.
 * @param {string} folder
 * @param {number} levels
 * @returns {number}
 */
function makeTree(folder, levels) {
  mkdirSync(folder);
  writeFileSync(join(folder, 'file-0'), '');
  for (let i = 1; i < FILES; i++) linkSync(join(folder, 'file-0'), join(folder, `file-${i}`));
  let count = FILES;
  for (let i = 0; levels > 0 && i < FOLDERS; i++)
    count += 1 + makeTree(join(folder, `folder-${i}`), levels - 1);
  return count;
}

/** @type {Row['measure']} */
const measure = async (trial, program, { shared }) => (await trial.run(program, shared)).figure;

/** @import { Row } from '../harness/measure.mjs' */
/** @type {Row[]} */
export default [
  {
    name: 'file-whole',
    work: 'read a cached 128 MiB file into memory',
    unit: 'ms',
    target: 1,
    eddy: c('files/whole-eddy.c'),
    peers: { libuv: c('files/whole-libuv.c') },
    setup(trial) {
      const path = join(trial.folder, 'large');
      writeFileSync(path, Buffer.alloc(FILE_SIZE, 'x'));
      return [path, FILE_SIZE];
    },
    measure,
  },
  {
    name: 'file-walk',
    work: 'an entry of a cached tree of 2,800 folders and 28,000 files',
    unit: 'ns',
    target: 1,
    eddy: c('files/walk-eddy.c'),
    peers: { libuv: c('files/walk-libuv.c'), Go: go('files/walk.go') },
    setup(trial) {
      const root = join(trial.folder, 'tree');
      return [root, makeTree(root, LEVELS)];
    },
    measure,
  },
];
