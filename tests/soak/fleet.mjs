// The load on a job store: workers of each kind, and rounds of jobs that each see one mishap.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Gauge } from './gauge.mjs';
import { lineFrom, linesOf } from './site.mjs';

const JOBS_PER_ROUND = 60;
const LEASE = 3000;
const COMMAND = ['--', 'sh', '-c', 'sleep "${1#* }" && echo "did ${1% *}"', 'sh', '{}'];

const beside = (name) => path.join(import.meta.dirname, name);
const aMoment = () => sleep(randomInt(20, 120));

function killChildren({ pid }) {
  const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
  for (const child of children.match(/\d+/g) ?? []) process.kill(Number(child), 'SIGKILL');
}

class Fleet {
  period = 1500;
  tally = { 'jobs checked': 0, 'jobs cancelled': 0 };
  #status;

  constructor(site, name, location) {
    Object.assign(this, { site, name, location });
  }

  #command(subcommand, ...args) {
    return [this.site.eddy, ['jobs', subcommand, '--store', this.location, ...args]];
  }

  #work(...args) {
    return this.#command('work', '-j', '4', '--lease', `${LEASE}ms`, '--grace', '1ms', ...args);
  }

  async #readStatus() {
    return (this.#status = JSON.parse(await this.site.run(...this.#command('status', '--json'))));
  }

  /** `mishaps` are those of the store itself, by the name under which they are counted. */
  async start(mishaps = {}) {
    const { site } = this;
    await site.run(...this.#command('add'), 'first 0\n');
    const workers = {
      command: site.daemon(...this.#work(...COMMAND)),
      handler: site.daemon(...this.#work('--handler', beside('handler.mjs'))),
      script: site.daemon(site.eddy, [beside('script-worker.mjs'), this.location, LEASE]),
    };
    while ((await this.#readStatus()).workers.length < 3 || !this.#status.done) await sleep(50);
    await site.run(...this.#command('clean'));
    this.gauges = [
      ...Object.entries(workers).map(([kind, child]) =>
        Gauge.ofProcess(`${this.name} ${kind} worker`, child),
      ),
      new Gauge(`${this.name} store`, () => ({ bytes: this.#status.bytes })),
    ];
    this.mishaps = Object.entries({
      'workers killed': () => this.#visit('SIGKILL'),
      ...mishaps,
      'handlers killed': () => killChildren(workers.handler),
      'workers stopped': () => this.#visit('SIGTERM'),
    });
    return this;
  }

  /** A further worker joins, and is ended in the middle of its jobs. */
  async #visit(signal) {
    const worker = this.site.spawn(...this.#work(...COMMAND));
    await aMoment();
    worker.kill(signal);
    assert.ok([0, signal].includes(await worker.ended), worker.errors);
  }

  async #checkResults(names, follower) {
    let count = 0;
    for await (const line of linesOf(follower)) {
      const { state, output } = JSON.parse(line);
      const name = names[count++];
      const wanted = name ? ['done', `did ${name}\n`] : ['cancelled', ''];
      assert.deepEqual([state, output ?? ''], wanted, `${this.name}: ${line}`);
      if (count === names.length) await this.site.run(...this.#command('cancel'));
    }
    assert.equal(count, names.length + 1, `${this.name} lost a job\n${follower.errors}`);
  }

  /** The last job never ends, and is cancelled once all others have their results. */
  async round(number) {
    const { site, tally } = this;
    const names = Array.from(
      { length: JOBS_PER_ROUND },
      (_, i) => `${i % 10 ? 'job' : 'flaky'}-${number}-${i}`,
    );
    const items = [...names.map((name) => `${name} ${randomInt(60) / 1000}\n`), 'endless 3600\n'];
    await site.run(...this.#command('add', '--retries', '5', '--backoff', '10ms'), items.join(''));
    const [label, mishap] = this.mishaps[number % this.mishaps.length];
    await aMoment();
    await mishap();
    await this.#checkResults(names, site.spawn(...this.#command('results', '--json', '--follow')));
    await site.run(...this.#command('clean'));
    const { waiting, running, done, failed, cancelled } = await this.#readStatus();
    assert.equal(waiting + running + done + failed + cancelled, 0);
    tally['jobs checked'] += names.length;
    tally['jobs cancelled']++;
    tally[label] = (tally[label] ?? 0) + 1;
  }
}

export const sqliteFleet = (site) => new Fleet(site, 'SQLite', 'jobs.db').start();

export async function redisFleet(site) {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  let server;
  async function startServer() {
    // A short log is soon read again, and its rewriting is part of the soak.
    const log = '--appendonly yes --auto-aof-rewrite-min-size 1mb';
    const settings = `--bind 127.0.0.1 --port ${port} ${log}`;
    server = site.spawn('redis-server', ['--save', '', ...settings.split(' ')]);
    await lineFrom(server, /Ready to accept connections/);
  }
  await startServer();
  return new Fleet(site, 'Redis', `redis://127.0.0.1:${port}`).start({
    async 'servers killed'() {
      server.kill('SIGKILL');
      await server.ended;
      await startServer();
    },
    'rounds of resets': () => site.run('redis-cli', `-p ${port} client kill type normal`.split(' ')),
  });
}
