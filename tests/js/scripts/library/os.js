const constants = require('node:constants');
const os = require('node:os');

const FACTS =
  'arch availableParallelism endianness homedir hostname machine platform release tmpdir totalmem type version getPriority networkInterfaces';
for (const name of FACTS.split(' ')) console.log(name, os[name]());
console.log(
  { ...os.userInfo() },
  os.cpus().map(({ model, times }) => [model, Object.keys(times)]),
);
console.log(
  os.freemem() > 0,
  os.uptime() > 0,
  os.loadavg().map(Number.isFinite),
  os.EOL,
  os.constants.priority,
);
console.log(constants.ENOENT, constants.EWOULDBLOCK, constants.SIGTERM, constants.O_APPEND);
try {
  os.getPriority(2 ** 30);
} catch (error) {
  console.log(error.code, error.message);
}
