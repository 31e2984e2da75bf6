// Measures an HTTP server that takes a port and answers GET / with "Hello, World!".
import { c } from '../harness/programs.mjs';

/** @import { Program } from '../harness/programs.mjs' */
/** @import { Trial } from '../harness/trial.mjs' */

export const load = c('http/load.c');
const CONNECTIONS = 64;

/**
 * Returns the server's nanoseconds of CPU for a request, after a warm-up for compilers.
 * @param {Trial} trial
 * @param {Program} program
 * @param {number} requests
 * @param {(port: number, requests: number) => Promise<number>} send gives how many were answered
 */
export async function serverCpu(trial, program, requests, send) {
  const port = await trial.freePort();
  const server = trial.start(program, [port]);
  await server.listening(port);
  await send(port, requests / 4);
  const before = server.cpu();
  const answered = await send(port, requests);
  return (server.cpu() - before) / answered;
}

/**
 * The same for requests that come one at a time on each connection.
 * @param {Trial} trial
 * @param {Program} program
 */
export function cpuPerRequest(trial, program) {
  return serverCpu(trial, program, 40_000, async (port, requests) => {
    return (await trial.run(load, [port, CONNECTIONS, requests])).figure;
  });
}
