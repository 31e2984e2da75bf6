'use strict';
// Where a console's text goes.

const { print } = require('binding:process');
const { streams, IS_TRANSPARENT, ignore } = require('../stdio/state');

/** @param {any} stream @returns {boolean} */
function wantsColor(stream) {
  const forced = process.env.FORCE_COLOR;
  if (forced !== undefined) return ['', '1', '2', '3', 'true'].includes(forced);
  return !!stream?.isTTY && (stream.getColorDepth?.() ?? Infinity) > 2;
}

class StreamOutput {
  /** @param {any} stream @param {boolean} ignoreErrors */
  constructor(stream, ignoreErrors) {
    this.given = stream;
    this.ignoreErrors = ignoreErrors;
  }

  get stream() {
    return this.given;
  }

  hasColors() {
    return wantsColor(this.stream);
  }

  /** @param {string} text */
  write(text) {
    const { stream } = this;
    if (!this.ignoreErrors) {
      stream.write(text);
      return;
    }
    // A failure may be emitted during the write, or just after its callback.
    const afterWrite = (/** @type {unknown} */ error) => {
      if (error && !stream._writableState?.errorEmitted && stream.listenerCount('error') === 0)
        stream.once('error', ignore);
    };
    try {
      stream.once?.('error', ignore);
      stream.write(text, afterWrite);
    } catch (error) {
      if (error instanceof RangeError && error.message.includes('call stack')) throw error;
    } finally {
      stream.removeListener?.('error', ignore);
    }
  }
}

/** Writes straight to the descriptor until the script touches its stream, which is slow to load. */
class StandardOutput extends StreamOutput {
  /** @param {1 | 2} fd */
  constructor(fd) {
    super(undefined, true);
    this.fd = fd;
    /** @type {boolean | undefined} */
    this.terminal = undefined;
  }

  get stream() {
    return this.given ?? process[this.fd === 1 ? 'stdout' : 'stderr'];
  }

  hasColors() {
    this.terminal ??= require('binding:tty').isatty(this.fd);
    const hasStream = this.terminal || this.given !== undefined || streams[this.fd] !== undefined;
    return wantsColor(hasStream ? this.stream : undefined);
  }

  /** @param {string} text */
  write(text) {
    const fd = this.fd;
    const stream = this.given ?? streams[fd];
    if (stream && !this.stream[IS_TRANSPARENT]?.(fd)) return super.write(text);
    const status = print(fd, text);
    if (status) require('../stdio/outlet').standardOutlet(fd).afterWrite(status, true);
  }
}

module.exports = { StreamOutput, StandardOutput, wantsColor };
