import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';

test('searches after each pause, skips a repeat, and abandons an outdated search', () => {
  const output = execFileSync(`${process.env.EDDY_BUILD}/examples/debounced-search`, {
    encoding: 'utf8',
  });
  assert.deepEqual(output.trimEnd().split('\n'), [
    'searching for ed',
    '  eddy',
    '  edge',
    '  edit',
    'searching for f',
    'searching for flow',
    '  flow',
  ]);
});
