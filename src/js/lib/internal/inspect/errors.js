'use strict';
// An error is shown as its stack, corrected for what changed since that was written.

const types = require('../../util/types');
const { heading } = require('./names');

const FRAME = '\n    at';
const FEWEST_SHARED = 4;

/** @param {unknown} value */
const isError = (value) => types.isNativeError(value) || value instanceof Error;

/** @param {any} error @returns {string} */
const stackOf = (error) =>
  error.stack ? String(error.stack) : Error.prototype.toString.call(error);

/**
 * Puts the class's name in the first line.
 * @param {string} stack
 * @param {import('./shapes').Subject} subject
 */
function withClassName(stack, subject) {
  let name = subject.value.name == null ? (subject.name ?? 'Error') : subject.value.name;
  if (typeof name !== 'string') name = String(name);
  let kind = 'Error';
  if (subject.name === null) {
    name = /^[A-Z][\w ()[\]-]+(?=:|\n {4}at)|^[\w-]*Error$/.exec(stack)?.[0] ?? '';
    kind = name || kind;
  } else if (
    !name.endsWith('Error') ||
    !stack.startsWith(name) ||
    !/^[:\n]?$/.test(stack.charAt(name.length))
  ) {
    return stack;
  }
  const title = heading(subject, kind).trimEnd();
  if (title === name) return stack;
  return (title.includes(name) ? title : `${title} [${name}]`) + stack.slice(name.length);
}

/**
 * Shortens a run of frames that the cause has too.
 * @param {string[]} frames
 * @param {any} cause
 * @param {Function} stylize
 */
function foldSharedFrames(frames, cause, stylize) {
  const stack = isError(cause) ? stackOf(cause) : '';
  const start = stack.indexOf(FRAME);
  const theirs = start < 0 ? [] : stack.slice(start + 1).split('\n');
  for (let i = 0; i <= frames.length - FEWEST_SHARED; i++) {
    const at = theirs.indexOf(frames[i]);
    let count = 0;
    while (at >= 0 && i + count < frames.length && frames[i + count] === theirs[at + count])
      count++;
    if (count < FEWEST_SHARED) continue;
    const note = `    ... ${count - 2} lines matching cause stack trace ...`;
    return frames.toSpliced(i + 1, count - 2, stylize(note, 'undefined'));
  }
  return frames;
}

/**
 * Dims the host's own frames and underlines packages.
 * @param {string} frame
 * @param {Function} stylize
 */
function colorFrame(frame, stylize) {
  if (/^ {4}at (.* \()?node:.+:\d+/.test(frame)) return stylize(frame, 'undefined');
  return frame.replace(/(?<=\/node_modules\/)(@[^/]+\/)?[^/]+/g, (name) => stylize(name, 'module'));
}

/**
 * Also adds to the subject's keys, and takes away those that the stack shows.
 * @param {import('./printer').Printer} printer @param {import('./shapes').Subject} subject
 */
function describeError({ options, indent }, subject) {
  const error = subject.value;
  let stack = stackOf(error);
  const repeats = (/** @type {any} */ key) =>
    ['name', 'message', 'stack'].includes(key) &&
    typeof error[key] === 'string' &&
    stack.includes(error[key]);
  if (!options.showHidden) subject.keys = subject.keys.filter((key) => !repeats(key));
  if ('cause' in error && !subject.keys.includes('cause')) subject.keys.push('cause');
  if (Array.isArray(error.errors) && !subject.keys.includes('errors')) subject.keys.push('errors');

  stack = withClassName(stack, subject);
  const { message } = error;
  const messageAt = typeof message === 'string' && message ? stack.indexOf(message) : -1;
  const framesAt = stack.indexOf(FRAME, messageAt > 0 ? messageAt + message.length : 0);
  if (framesAt < 0) stack = `[${stack}]`;
  else {
    let frames = stack.slice(framesAt + 1).split('\n');
    try {
      frames = foldSharedFrames(frames, error.cause, options.stylize);
    } catch {
      // A getter for the cause threw.
    }
    if (options.colors) frames = frames.map((frame) => colorFrame(frame, options.stylize));
    stack = `${stack.slice(0, framesAt)}\n${frames.join('\n')}`;
  }
  return stack.replaceAll('\n', `\n${' '.repeat(indent)}`);
}

module.exports = { describeError, isError };
