import { filter, lastValueFrom, map, range, reduce } from 'rxjs';

const count = Number(process.argv[2]);

const start = performance.now();
const total = await lastValueFrom(
  range(0, count).pipe(
    map((item) => 3 * item),
    filter((item) => item % 2 === 0),
    reduce((sum, item) => sum + item, 0),
  ),
);
const elapsed = performance.now() - start;

const evens = Math.ceil(count / 2);
if (total !== 3 * evens * (evens - 1)) throw new Error(`the chain gave ${total}`);
console.log((elapsed * 1e6) / count);
