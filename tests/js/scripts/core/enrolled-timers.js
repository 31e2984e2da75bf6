const timers = require('node:timers');

process.on('warning', ({ code }) => console.log(code));
const [kept, dropped, loose] = ['kept', 'dropped', 'loose'].map((name) => ({
  _onTimeout: () => console.log(name),
}));
timers.enroll(kept, 2);
timers.enroll(dropped, 1);
timers.enroll(loose, 1e6);
[kept, kept, dropped].forEach((item) => timers.active(item));
timers._unrefActive(loose);
timers.unenroll(dropped);
timers.unenroll(setInterval(console.log, 1, 'interval'));
console.log(kept._idleTimeout, dropped._idleTimeout);
