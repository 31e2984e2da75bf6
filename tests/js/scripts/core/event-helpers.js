const EventEmitter = require('node:events');
const show = require('../support/show');

const { on, once, getEventListeners, getMaxListeners, setMaxListeners } = EventEmitter;
const [emitter, target] = [new EventEmitter(), new EventTarget()];
const flags = (event) =>
  ['type', 'bubbles', 'cancelable', 'composed', 'cancelBubble', 'defaultPrevented', 'returnValue']
    .map((name) => event[name])
    .join(' ');

/** Gives what the listeners return, for an event on a new target. */
function dispatch(...listeners) {
  const [own, results] = [new EventTarget(), []];
  for (const listener of listeners)
    own.addEventListener('x', (event) => void results.push(listener(event, own)));
  own.dispatchEvent(new Event('x', { cancelable: true }));
  return results;
}

process.removeAllListeners('warning');

show(
  () => once({}, 'x'),
  () => getEventListeners({}, 'x'),
  () => (setMaxListeners(1, emitter, target), [emitter, target].map(getMaxListeners)),
  () => getMaxListeners({}),
  () => setMaxListeners(1, {}),
  async () => {
    for (let i = 0; i < 2; i++) target.addEventListener('x', () => {});
    const [{ name, count, type }] = await once(process, 'warning');
    return [name, count, type];
  },
  () => (setMaxListeners(20), new EventEmitter().getMaxListeners()),
  async () => {
    const events = on(emitter, 'x');
    emitter.emit('x', 1);
    emitter.emit('error', new RangeError());
    console.log(await events.next());
    await events.next();
  },
  () => on(emitter, 'x').throw('no error'),
  async () => {
    Object.assign(emitter, { pause: () => console.log('pause'), resume: () => console.log('go') });
    const events = on(emitter, 'x', { highWaterMark: 1, highWatermark: 1 });
    for (const value of [1, 2, 3]) emitter.emit('x', value);
    for (let i = 0; i < 3; i++) console.log(await events.next());
  },

  () => flags(new Event('made', { bubbles: true, composed: true })),
  () => {
    const event = new Event('old');
    event.initEvent('new', true, true);
    event.cancelBubble = true;
    return [flags(event), event.composedPath(), event.target, event.timeStamp > 0];
  },
  () => dispatch((event) => (event.preventDefault(), event.stopPropagation(), flags(event)), flags),
  () => dispatch((event) => event.stopImmediatePropagation(), flags),
  () =>
    dispatch((event, own) =>
      [event.srcElement, event.currentTarget, ...event.composedPath()].map((each) => each === own),
    ),
  async () => {
    dispatch((event, own) => own.dispatchEvent(event));
    return (await once(process, 'uncaughtException'))[0].code;
  },
  () => target.addEventListener('x', 7),

  () => {
    const { create } = require('node:domain');
    const [first, second] = [create(), create()];
    first.add(emitter);
    second.add(emitter);
    second.add(emitter);
    second.on('error', ({ message }) => console.log('caught', message));
    emitter.removeAllListeners().emit('error', new Error('of a member'));
    const members = [first.members.length, second.members.length];
    second.remove(emitter);
    return [members, emitter.domain];
  },
  () => process.setUncaughtExceptionCaptureCallback(() => {}),
);
