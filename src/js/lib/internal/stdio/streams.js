'use strict';
// expose: process.stdin process.stdout process.stderr process.openStdin

const { isatty } = require('binding:tty');
const { defineLazy } = require('../lazy');
const { streams } = require('./state');

/** @param {number} fd @returns {'tty' | 'pipe' | 'fs' | 'closed'} */
function kindOf(fd) {
  if (isatty(fd)) return 'tty';
  const { S_IFMT, S_IFIFO, S_IFSOCK } = require('../fs/constants');
  try {
    const type = require('binding:fs').fstat(null, fd)[1] & S_IFMT;
    return type === S_IFIFO || type === S_IFSOCK ? 'pipe' : 'fs';
  } catch {
    return 'closed';
  }
}

/** @param {number} fd */
function openOutput(fd) {
  const kind = kindOf(fd);
  const Class =
    kind === 'tty' ? require('node:tty').WriteStream : require('./output-stream').OutputStream;
  const stream = Object.assign(new Class(fd), { _type: kind, _isStdio: true });
  if (kind === 'tty') process.on('SIGWINCH', () => stream._refreshSize());
  // The descriptor stays open, so the stream can be used again after an error or an end.
  stream._destroy = (/** @type {unknown} */ error, /** @type {Function} */ done) => {
    done(error);
    stream._undestroy();
  };
  return stream;
}

function openInput() {
  const kind = kindOf(0);
  let stream;
  if (kind === 'tty') stream = new (require('node:tty').ReadStream)(0);
  else if (kind === 'pipe') stream = require('./input-socket').openInputSocket(0);
  else if (kind === 'fs')
    stream = require('node:fs').createReadStream(null, { fd: 0, autoClose: false });
  else stream = require('node:stream').Readable.from([], { objectMode: false });
  return Object.assign(stream, { fd: 0 });
}

defineLazy(exports, 'stdin', () => (streams[0] ??= openInput()));
defineLazy(exports, 'stdout', () => (streams[1] ??= openOutput(1)));
defineLazy(exports, 'stderr', () => (streams[2] ??= openOutput(2)));
exports.openStdin = () => process.stdin.resume();
