import { concatMap, lastValueFrom, mergeMap, range, reduce } from 'rxjs';

const count = Number(process.argv[2]);
const limit = Number(process.argv[3]);

// RxJS has no back-pressure: mergeMap would queue the whole range, and shifting so long an array is
// slow. Batches keep its queue short.
const batch = 1000;

let running = 0;
let mostRunning = 0;

/** @param {number} item */
async function doubleLater(item) {
  mostRunning = Math.max(mostRunning, ++running);
  await undefined;
  running--;
  return 2 * item;
}

const start = performance.now();
const total = await lastValueFrom(
  range(0, count / batch).pipe(
    concatMap((index) => range(index * batch, batch).pipe(mergeMap(doubleLater, limit))),
    reduce((sum, item) => sum + item, 0),
  ),
);
const elapsed = performance.now() - start;

if (total !== count * (count - 1) || mostRunning !== limit) throw new Error('a wrong result');
console.log((elapsed * 1e6) / count);
