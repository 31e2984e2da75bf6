import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';

const run = (fault) =>
  spawnSync(`${process.env.EDDY_BUILD}/tests/async-faults-program`, [fault], { encoding: 'utf8' });
const underAsan = process.env.EDDY_SANITIZE.includes('address');

for (const fault of ['recurse', 'huge_frame']) {
  test(`a stack overflow names its task: ${fault}`, () => {
    const { signal, status, stderr } = run(fault);
    assert.match(stderr, new RegExp(`overflow in task "${fault}", started at \\S*faults_program.c:\\d+`));
    assert.match(stderr, /its stack is 256 KiB, which `stack_size` in eddy_task_options sets/);
    if (underAsan) assert.notEqual(status, 0);
    else assert.equal(signal, 'SIGSEGV');
  });
}

test("ASan's report shows the task's frames", { skip: !underAsan && 'needs ASan' }, () => {
  assert.match(run('planted_bug').stderr, /heap-buffer-overflow[^]*#0 .* read_past_end[^]*#1 .* planted_bug/);
});

test('a task that nothing can wake fails the program', () => {
  const { status, stderr } = run('stuck');
  assert.equal(status, 1);
  assert.match(stderr, /deadlock[^]*"stuck".*sleep.*faults_program.c:\d+/);
});

test('an uncaught failure is printed with its cause', () => {
  const { status, stderr } = run('failing');
  assert.equal(status, 1);
  assert.match(stderr, /uncaught error: outer \(EIO\) at \S*faults_program.c:\d+\n {2}caused by: inner/);
});

test('exit() prints the failures behind forgotten handles, once each', () => {
  const { status, stderr } = run('exit');
  assert.equal(status, 3);
  assert.match(stderr, /failed task from \S*faults_program.c:\d+ was never joined.*\n.*outer[^]*failed scope/);
  assert.equal(stderr.match(/caused by: inner/g)?.length, 2);
});
