// eddy:queue and eddy:jobs. Node has neither, so their scripts check themselves.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { Folder, onEachStore } from '../jobs/command.mjs';
import { eddy } from './harness.mjs';

const root = path.join(import.meta.dirname, '../..');

async function passes(folder, script) {
  const file = path.join(import.meta.dirname, 'scripts/eddy', script);
  const { status, stdout, stderr } = await folder.spawn(eddy, ['--expose-gc', file]).ended;
  assert.deepEqual([stdout, stderr, status], ['ok\n', '', 0]);
}

test('eddy:queue', (t) => passes(new Folder(t), 'queue.mjs'));

onEachStore((open) => {
  test('eddy:jobs', async (t) => passes(await open(t), 'jobs.mjs'));

  test('a script works what the command added, and ends without closing the store', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['a', 'b']);
    const code = "require('eddy:jobs').open().then((s) => s.queue().work((x) => x + x, { drain: true }))";
    assert.equal((await folder.spawn(eddy, ['-e', code]).ended).status, 0);
    assert.equal((await folder.jobs(['results'])).stdout, 'aabb');
  });
});

test('the declarations accept right programs and refuse wrong ones', async (t) => {
  const folder = new Folder(t);
  folder.write('app.mts', `
    import { open } from 'eddy:jobs';
    import { Queue } from 'eddy:queue';
    const jobs = (await open()).queue('pages');
    await jobs.work((url, { signal }) => fetch(url, { signal }), { signal: AbortSignal.timeout(1) });
    for await (const job of jobs.jobs({ state: 'failed' })) job.output.byteLength;
    const sizes = new Queue(async (key, item: string[]) => item.length);
    const size: number = await sizes.add('a', []);
    // @ts-expect-error
    await sizes.add('a', size);
    // @ts-expect-error
    await jobs.wait({ signal: 1 });`);
  const flags = '--noEmit --strict --skipDefaultLibCheck --target es2022 --module nodenext'.split(' ');
  const tsc = [path.join(root, 'node_modules/.bin/tsc'), ...flags, path.join(root, 'types/eddy.d.ts'), 'app.mts'];
  const { status, stdout } = await folder.spawn(process.execPath, tsc).ended;
  assert.equal(status, 0, stdout);
});
