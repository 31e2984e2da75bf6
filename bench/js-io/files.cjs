// Prints the nanoseconds for each awaited read of a 4 KiB file, out of 100 such files.
const fs = require('node:fs');

const SIZE = 4096;
const count = Number(process.argv[2]);
const names = Array.from({ length: 100 }, (_, i) => `file-${i}`);

async function main() {
  names.forEach((name, i) => fs.writeFileSync(name, Buffer.alloc(SIZE, i)));
  const start = performance.now();
  for (let i = 0; i < count; i++) {
    const which = i % names.length;
    const contents = await fs.promises.readFile(names[which]);
    if (contents.length !== SIZE || contents[SIZE - 1] !== which) throw new Error('wrong contents');
  }
  console.log(((performance.now() - start) * 1e6) / count);
}

main();
