// Prints its CPU for a request, after a warm-up. Usage: client.mjs URL AT_ONCE REQUESTS
const url = process.argv[2];
const [atOnce, requests] = process.argv.slice(3).map(Number);

/** @param {number} left */
async function fetchAll(left) {
  const fetchRest = async () => {
    while (left-- > 0)
      if ((await (await fetch(url)).text()) !== 'Hello, World!') throw new Error('a wrong body');
  };
  await Promise.all(Array.from({ length: atOnce }, fetchRest));
}

await fetchAll(requests / 2);
const before = process.cpuUsage();
await fetchAll(requests);
const { user, system } = process.cpuUsage(before);
console.log(String(((user + system) * 1000) / requests));
