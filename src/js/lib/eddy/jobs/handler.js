'use strict';
// The long-lived worker behind `eddy jobs --handler FILE`. It is a process of its own, so that the
// command outlives a handler that crashes, and can end one that hangs.

const binding = require('binding:process');
const { Buffer } = require('../../buffer');
const { STOP } = require('../../internal/eddy/calls');
const { outputOf, failureOf } = require('../../internal/eddy/outcome');
const { Job } = require('../../internal/eddy/worker');

/** @param {string} file @returns {Promise<import('eddy:jobs').Handler>} */
async function loadHandler(file) {
  const real = require('node:fs').realpathSync(file);
  const exported = await require('../../internal/modules/esm').importFile(real);
  const main = exported.default;
  const handler = [main, exported.handler, main?.default, main?.handler].find(
    (each) => typeof each === 'function',
  );
  if (handler) return handler;
  const functions = Object.values({ ...main, ...exported }).filter((each) => typeof each === 'function');
  if (functions.length === 1) return functions[0];
  throw new TypeError(`${file} must export a function, as its default or by the name "handler"`);
}

/** Outputs are printed one after another, so text ends its line. @param {unknown} value */
function answerOf(value) {
  const output = outputOf(value) ?? '';
  if (typeof output !== 'string') {
    const bytes = Buffer.from(output.buffer, output.byteOffset, output.byteLength);
    return { output_base64: bytes.toString('base64') };
  }
  return { output: output.toWellFormed() + (output === '' || output.endsWith('\n') ? '' : '\n') };
}

/** @param {Record<string, any>} request */
function readBytes({ item, item_base64: exact }) {
  return exact ? Buffer.from(exact, 'base64') : Buffer.from(item);
}

/** @param {import('eddy:jobs').Handler} handler @param {any} channel */
function workJobs(handler, channel) {
  /** @type {Map<number, InstanceType<typeof Job<any>>>} */
  const jobs = new Map();
  let unsent = '';

  function flush() {
    channel.write(unsent);
    unsent = '';
  }

  /** @param {Record<string, any>} request */
  async function work(request) {
    const { id, item } = request;
    const job = new Job(request.number, request.attempt, request.job_id, request, readBytes);
    if ('fields' in request) Object.assign(job, { fields: request.fields });
    jobs.set(id, job);
    let answer;
    try {
      answer = answerOf(await handler(item, job));
    } catch (thrown) {
      answer = failureOf(thrown);
    }
    jobs.delete(id);
    binding.flushNow(); // once a job has its answer, this process may be killed
    if (!unsent) process.nextTick(flush);
    unsent += `${JSON.stringify({ id, ...answer })}\n`;
  }

  let unfinished = '';
  channel.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = /** @type {string} */ (lines.pop());
    for (const line of lines) {
      const request = JSON.parse(line);
      if (request.cancel) jobs.get(request.id)?.[STOP]('The job was stopped');
      else work(request);
    }
  });
  // What the module keeps open, such as a database's connections, must not hold up the end.
  channel.on('end', () => process.exit());
}

async function serve() {
  // A module that is also a program would take itself for the main one, and run.
  const [file, fd] = process.argv.splice(1, 2, process.execPath);
  const channel = new (require('node:net').Socket)({ fd: Number(fd), readable: true, writable: true });
  try {
    workJobs(await loadHandler(file), channel);
  } catch (thrown) {
    const { error, log } = failureOf(thrown);
    binding.print(2, log);
    binding.flushNow();
    channel.end(`${JSON.stringify({ fatal: `cannot load the handler: ${error}` })}\n`);
  }
}

module.exports = { serve };
