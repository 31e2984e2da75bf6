'use strict';
// Edits made to npm files as they are packed. An edit that no longer applies fails the build.

/** @typedef {[RegExp, string | ((...groups: string[]) => string)]} Edit */

/** Reading these globals while loading would load their modules, which few streams need. */
const LATE_GLOBALS = /** @type {Edit} */ ([/^const AbortController = globalThis.*$/gm, '']);

/** @param {string} flag such as "NeedReadable" */
const field = (flag) => flag[0].toLowerCase() + flag.slice(1);
/** @param {string} owner @param {string} flags such as "kSync | kReading" @param {boolean} on */
const assign = (owner, flags, on) =>
  `${flags.replace(/k(\w+)[ |]*/g, (_, flag) => `${owner}.${field(flag)} = `)}${on}`;

/**
 * A Readable packs its flags into bits behind accessors, which only pays with a JIT compiler. Here
 * they become plain fields that default to false.
 * @type {Edit[]}
 */
const PLAIN_FLAGS = [
  [/makeBitMapDescriptor\(k\w+\)/g, '{ value: false, writable: true }'],
  [/\((\w+)\.state & k(\w+)\) !== 0/g, (_, owner, flag) => `${owner}.${field(flag)}`],
  [/\((\w+)\.state & k(\w+)\) === 0/g, (_, owner, flag) => `!${owner}.${field(flag)}`],
  [/(\w+)\.state \|?= (k\w+(?: \| k\w+)*)/g, (_, owner, flags) => assign(owner, flags, true)],
  [/(\w+)\.state &= ~(k\w+)/g, (_, owner, flags) => assign(owner, flags, false)],
];

/** @type {Edit} */
const CHECKED_ENCODING = [
  /^ *this\.defaultEncoding = .*$/gm,
  '$&; if (options?.defaultEncoding && !Buffer.isEncoding(this.defaultEncoding)) ' +
    "throw require('../../ours/errors').codes.ERR_UNKNOWN_ENCODING(this.defaultEncoding)",
];

/** @type {Edit} */
const REMEMBERED_DUPLEX = [
  /instanceof (require\('\.\/duplex'\))/g,
  'instanceof (module.Duplex ??= $1)',
];

const STREAMS = 'readable-stream/lib/internal/streams';

/** @type {Record<string, Edit[]>} */
const EDITS = {
  [`${STREAMS}/readable.js`]: [
    ...PLAIN_FLAGS,
    CHECKED_ENCODING,
    REMEMBERED_DUPLEX,
    [/^ *debug\(.*\)$/gm, ''],
    [/^const \{ StringDecoder \}.*$/gm, ''],
    [/new StringDecoder\(/g, "new (require('string_decoder').StringDecoder)("],
  ],
  [`${STREAMS}/writable.js`]: [
    REMEMBERED_DUPLEX,
    // The package follows Node 18, and these are the differences from Node 20.
    CHECKED_ENCODING,
    [/\['string', 'Buffer', 'Uint8Array'\]/g, "['string', 'Buffer', 'TypedArray', 'DataView']"],
    [/^( +)(cb|onfinishCallbacks\[i\])\(\)$/gm, '$1$2(null)'],
    [
      /encoding = state\.defaultEncoding/g,
      'encoding = state.objectMode ? undefined : state.defaultEncoding',
    ],
  ],
  // In the tick between the two, a write would overtake those made while the stream was opening.
  [`${STREAMS}/destroy.js`]: [
    [/process\.nextTick\(emitConstructNT, stream\)/g, 'emitConstructNT(stream)'],
  ],
  // A Duplex that has been ended is not finished while its writes are under way.
  [`${STREAMS}/end-of-stream.js`]: [
    [/\(writableFinished \|\| isWritable\(stream\) === false\)/g, '$& && !wState?.pendingcb'],
  ],
  [`${STREAMS}/duplexify.js`]: [LATE_GLOBALS],
  // Only Node knows that option. Without it, each reduce() would leave a listener on its signal.
  [`${STREAMS}/operators.js`]: [LATE_GLOBALS, [/\[kWeakHandler\]: this,/g, 'signal,']],
  [`${STREAMS}/pipeline.js`]: [LATE_GLOBALS],
};

/** @param {string} name a file's path inside node_modules @param {string} source */
function editPackageFile(name, source) {
  return (EDITS[name] ?? []).reduce((text, [pattern, replacement]) => {
    if (text.search(pattern) < 0) throw new Error(`${name} no longer matches ${pattern}`);
    return text.replace(pattern, /** @type {any} */ (replacement));
  }, source);
}

module.exports = { editPackageFile };
