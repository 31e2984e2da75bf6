// For eddy: a job's item is "NAME SECONDS". One whose name starts with "flaky" fails at first.
import { setTimeout as sleep } from 'node:timers/promises';

export default async function handle(item, { attempt, signal }) {
  const [name, seconds] = item.split(' ');
  await sleep(seconds * 1000, undefined, { signal });
  if (name.startsWith('flaky') && attempt === 1) throw new Error('flaky');
  return `did ${name}\n`;
}
