import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import test from 'node:test';

const pipeline = (path) =>
  spawnSync(`${process.env.EDDY_BUILD}/examples/pipeline`, [path], { encoding: 'utf8' });

test('prints the five most frequent lines', (t) => {
  const folder = mkdtempSync(`${tmpdir()}/eddy-pipeline-`);
  t.after(() => rmSync(folder, { recursive: true }));
  const path = `${folder}/a $(file)`;
  writeFileSync(path, [...'abcdefg'].map((word, i) => `${word}\n`.repeat(i * 9000)).join(''));
  const { stdout, status } = pipeline(path);
  assert.equal(status, 0);
  assert.equal(stdout.replace(/\s+/g, ' ').trim(), '54000 g 45000 f 36000 e 27000 d 18000 c');
});

test('names a missing file, and a stage that fails', () => {
  const missing = pipeline('/no/such/file');
  assert.equal(missing.status, 1);
  assert.match(missing.stderr, /cannot open '\/no\/such\/file'/);
  const directory = pipeline('/');
  assert.equal(directory.status, 1);
  assert.match(directory.stderr, /sort exited with 2/);
});
