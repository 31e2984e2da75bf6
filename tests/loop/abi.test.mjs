import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { test } from 'node:test';

// Its macros and structures were others, so a program built for it would misbehave.
test('the library cannot be taken for that of 0.1.0', () => {
  const file = realpathSync(`${process.env.EDDY_BUILD}/libeddy.so`);
  assert.doesNotMatch(file, /\.so\.0\.1\.0$/);
  const names = execFileSync('readelf', ['--version-info', file], { encoding: 'utf8' });
  assert.match(names, /Name: libeddy\.so\.[1-9]/);
  assert.doesNotMatch(names, /EDDY_0\b/);
});
