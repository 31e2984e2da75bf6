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
 */
export async function cpuPerRequest(trial, program) {
  const port = await trial.freePort();
  const server = trial.start(program, [port]);
  await server.listening(port);
  await trial.run(load, [port, CONNECTIONS, 10_000]);
  const before = server.cpu();
  const { figure: requests } = await trial.run(load, [port, CONNECTIONS, 40_000]);
  return (server.cpu() - before) / requests;
}
