// Seeded scripts must give the same starts, answers and states here as in webpack's AsyncQueue.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import AsyncQueue from 'webpack/lib/util/AsyncQueue.js';

const keys = [...'abcdefghijkl'];
const weights = { add: 36, succeed: 18, fail: 5, invalidate: 16, wait: 6, limit: 3, settle: 16 };

function makeScript(seed) {
  let state = seed;
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  const commands = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
  const script = Array.from({ length: 600 }, () => {
    const command = below(400) ? commands[below(commands.length)] : 'stop';
    return [command, below(3), below(command === 'limit' ? 7 : keys.length)];
  });
  return [...script, ['settle', 0, 0]];
}

const codeOf = (error) =>
  ({ QueueStoppedError: 'ESHUTDOWN', QueueItemNotStartedError: 'ENOENT' })[error.name] ??
  error.message;

async function playOnWebpack(script) {
  const log = [];
  const running = [];
  const queues = [];
  for (const index of [0, 1, 2]) {
    const processor = ({ key, line }, done) => {
      log.push(`start ${index} ${key} ${line}`);
      running.push(done);
    };
    queues.push(new AsyncQueue({ parent: queues.at(-1), getKey: (item) => item.key, processor }));
  }
  const stateOf = (queue, item) =>
    queue.isQueued(item) ? 'w' : queue.isProcessing(item) ? 'r' : queue.isDone(item) ? 'd' : '-';
  const waitersInLine = new Map();
  let limit = 1;

  for (const [line, [command, index, number]] of script.entries()) {
    const queue = queues[index];
    const item = { key: keys[number], line };
    const name = `${index} ${item.key}`;
    const answer = (error, value) =>
      log.push(`answer ${line} ${error ? codeOf(error) : `value ${value}`}`);

    if (command === 'add' || command === 'wait') {
      if (!queue.isQueued(item)) waitersInLine.set(name, []);
      const before = log.length;
      queue[command === 'add' ? 'add' : 'waitFor'](item, answer);
      if (log.length === before) waitersInLine.get(name).push(answer);
    } else if (command === 'succeed' || command === 'fail') {
      const [done] = running.splice(number % running.length, 1);
      done?.(command === 'fail' ? new Error(`error ${line}`) : null, line);
    } else if (command === 'invalidate') {
      // The one deliberate difference that shows here: webpack never answers these.
      if (queue.isQueued(item)) waitersInLine.get(name).forEach((w) => w(new Error('ECANCELED')));
      queue.invalidate(item);
    } else if (command === 'limit') {
      for (; limit < number; limit++) queue.increaseParallelism();
      for (; limit > number; limit--) queue.decreaseParallelism();
    } else if (command === 'stop') {
      queue.stop();
    } else {
      await nextTurn();
      log.push(`states ${queues.flatMap((q) => keys.map((key) => stateOf(q, { key }))).join('')}`);
    }
  }
  return log;
}

function playOnEddy(script) {
  const input = script.map((words) => `${words.join(' ')}\n`).join('');
  const program = `${process.env.EDDY_BUILD}/tests/async-queue-script-program`;
  const lines = execFileSync(program, { input, encoding: 'utf8' }).split('\n');
  return lines.slice(0, lines.indexOf('end'));
}

// webpack answers inside the call that ends an entry and eddy from the loop, so between two pauses
// answers are compared as a set. Starts are compared in order.
function byPause(log) {
  const pauses = [];
  let starts = [];
  let answers = [];
  for (const line of log) {
    if (line.startsWith('start ')) starts.push(line);
    else if (line.startsWith('answer ')) answers.push(line);
    else {
      pauses.push({ starts, answers: answers.sort(), states: line });
      [starts, answers] = [[], []];
    }
  }
  return pauses;
}

test('starts, answers and states match webpack', async () => {
  let starts = 0;
  for (let seed = 1; seed <= 60; seed++) {
    const script = makeScript(seed);
    const expected = byPause(await playOnWebpack(script));
    const actual = byPause(playOnEddy(script));
    assert.equal(actual.length, expected.length);
    for (const [index, pause] of expected.entries()) {
      assert.deepEqual({ seed, index, ...actual[index] }, { seed, index, ...pause });
      starts += pause.starts.length;
    }
  }
  assert.ok(starts > 2000, `only ${starts} starts were compared`);
});
