'use strict';
const log = (...values) => console.log(JSON.stringify(values));
const attempt = (action) => {
  try {
    log(action());
  } catch (error) {
    log(error.name, error.code);
  }
};

process.env.NUMBER = 1;
log(process.env.NUMBER, delete process.env.NUMBER, 'NUMBER' in process.env);
log(structuredClone(process.env).PATH === process.env.PATH);
process.env.TZ = 'Asia/Tokyo';
log(new Date(0).getHours());
log(process.platform, process.arch, process.getuid(), process.umask(0o27) >= 0, process.umask());
attempt(() => [process.chdir('/'), process.cwd()]);
attempt(() => process.chdir('/no/such/folder'));
attempt(() => (process.exitCode = 'text'));
attempt(() => process.kill(process.pid, 'SIGNOTHING'));
attempt(() => process.hrtime([1]));
log(process.hrtime(process.hrtime())[1] >= 0, typeof process.hrtime.bigint(), process.uptime() > 0);
log(
  Object.keys(process.memoryUsage()),
  process.memoryUsage().rss > 1e6,
  Object.keys(process.cpuUsage()),
);
setTimeout(() => {});
log(
  process.getActiveResourcesInfo().filter((name) => name === 'Timeout'),
  String(process),
);
