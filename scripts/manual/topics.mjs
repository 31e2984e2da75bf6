// The index of the reference: each public header under its tier and topic, in reading order.

/**
 * @typedef {object} Topic
 * @property {string} title
 * @property {string} guides links to the pages that teach it, from docs/reference
 * @property {string[]} names of its headers, as in headers.mjs
 */

/** @type {Topic[]} */
const FOR_PROGRAMS = [
  {
    title: 'Basics',
    guides: '[twenty calls](../twenty-calls.md), [who owns a value](../ownership.md)',
    names: ['eddy', 'base', 'error', 'cleanup', 'list'],
  },
  {
    title: 'Starting and waiting',
    guides: '[the loop](../loop.md), [embedding](../embedding.md)',
    names: ['main', 'loop', 'timer', 'pool', 'port', 'io', 'embed'],
  },
  {
    title: 'Tasks and scopes',
    guides: '[tasks, scopes and errors](../tasks.md)',
    names: ['task', 'scope', 'retry', 'local', 'domain'],
  },
  { title: 'Promises', guides: '[promises](../tasks.md#promises)', names: ['promise'] },
  {
    title: 'Channels, locks and the keyed queue',
    guides: '[channels](../channels.md), [the keyed queue](../queue.md)',
    names: ['channel', 'select', 'sync', 'queue'],
  },
  { title: 'Flows', guides: '[flows](../flows.md)', names: ['flow', 'hot_flow', 'generator'] },
  {
    title: 'Streams and the network',
    guides: '[streams and networking](../networking.md)',
    names: ['stream', 'net', 'address', 'dns', 'udp', 'terminal'],
  },
  { title: 'Files', guides: '[files](../files.md)', names: ['file', 'fs', 'watch', 'fs_request'] },
  {
    title: 'Processes',
    guides: '[processes and signals](../processes.md)',
    names: ['process', 'signal'],
  },
  {
    title: 'The web',
    guides: '[services](../services.md), [HTTP](../http.md), [routes](../routes.md), [TLS](../tls.md), [events](../events.md)',
    names: ['service', 'http', 'routes', 'http_forms', 'http_files', 'fetch', 'tls', 'http_codec', 'digest', 'broadcast', 'events'],
  },
  {
    title: 'WebSocket',
    guides: '[WebSocket](../websocket.md)',
    names: ['websocket', 'fetch_websocket'],
  },
  {
    title: 'Durable jobs',
    guides: '[the job library](../jobs-library.md)',
    names: ['jobs'],
  },
  {
    title: 'JavaScript',
    guides: '[scripts in a host](../embedding.md#scripts)',
    names: ['js', 'js_host'],
  },
  { title: 'Diagnosis', guides: '[diagnosis](../diagnosis.md)', names: ['inspect', 'stats'] },
];

/** @type {(names: string[]) => string[]} */
const lowLevel = (names) => names.map((name) => `lowlevel/${name}`);

/** @type {Topic[]} */
const LOW_LEVEL = [
  {
    title: 'New operations',
    guides: '[writing an operation or a host](../lowlevel.md)',
    names: lowLevel(['op', 'steps', 'resource', 'transport', 'runnable', 'context', 'memory']),
  },
  {
    title: 'Serving files',
    guides: '[static files](../static-files.md)',
    names: lowLevel(['open_inside', 'send_file']),
  },
  {
    title: 'New hosts and tools',
    guides: '[writing an operation or a host](../lowlevel.md)',
    names: lowLevel(['host', 'script', 'descriptor', 'observer', 'acceptor']),
  },
  {
    title: 'New WebSocket clients',
    guides: '[WebSocket](../websocket.md)',
    names: lowLevel(['websocket_handshake']),
  },
  {
    title: 'New pools of job workers',
    guides: '[the job library](../jobs-library.md)',
    names: lowLevel(['jobs_pool']),
  },
];

export const TIERS = [
  {
    title: 'For programs',
    purpose: '`eddy/*.h` is what programs use. Most need no more than this tier.',
    topics: FOR_PROGRAMS,
  },
  {
    title: 'The low-level tier',
    purpose:
      '`eddy/lowlevel/*.h` is for those who write a new operation, a new kind of stream or a host for\n' +
      'another language. `eddy.h` does not include it.',
    topics: LOW_LEVEL,
  },
];
