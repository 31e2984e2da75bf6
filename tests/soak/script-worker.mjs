// For eddy: works a queue in the script's own process.
import { open } from 'eddy:jobs';
import handle from './handler.mjs';

const [location, lease] = process.argv.slice(2);
const stop = new AbortController();
process.once('SIGTERM', () => stop.abort());
const queue = (await open(location)).queue('default');
const options = { concurrency: 4, lease: Number(lease), grace: 1, signal: stop.signal };
await queue.work(handle, { ...options, onTrouble() {} });
