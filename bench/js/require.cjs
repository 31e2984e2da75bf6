const start = performance.now();
const loaded = [require('rxjs').Observable, require('bullmq').Queue, require('bee-queue')];
const elapsed = performance.now() - start;

if (loaded.some((each) => typeof each !== 'function')) throw new Error('a package did not load');
console.log(elapsed);
