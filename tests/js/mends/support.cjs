// What the scripts here can use on Node, on eddy and on the bare engine alike.
/* global std, os */
const bare = typeof process === 'undefined';

if (bare) {
  globalThis.gc = std.gc;
  globalThis.setTimeout = os.setTimeout;
}

/** The process's CPU time so far, in milliseconds. */
function cpuTime() {
  if (bare) return parseInt(std.open('/proc/self/schedstat', 'r').getline()) / 1e6;
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e3;
}

/** Prints a line of values, each as a string: the three differ in how they show anything else. */
globalThis.show = (...values) => console.log(values.map(String).join(' '));

/** Gives what `attempt` returns, or the name of what it throws. */
globalThis.outcome = (attempt) => {
  try {
    return attempt();
  } catch (error) {
    return error.name;
  }
};

/**
 * Tells whether work(32 × size) costs about 32 times what work(size) does, and not about 1,000 times.
 * It compares with 32 small runs, which a coarse clock can measure too, and tries again before it says no.
 * Node is not measured: it is quadratic in some of these too, and its compiler's threads add noise.
 */
globalThis.isLinear = (size, work) => {
  if (!bare && !process.versions.eddy) return true;
  const cost = (runs, each) => {
    const start = cpuTime();
    for (let i = 0; i < runs; i++) work(each);
    return cpuTime() - start;
  };
  // The doubt goes to the answer that each is expected to give.
  const most = bare ? 3 : 6;
  return [1, 2, 3].some(() => cost(1, 32 * size) < most * cost(32, size) + 10);
};
