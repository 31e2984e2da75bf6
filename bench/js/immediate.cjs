let left = Number(process.argv[2]);
const start = performance.now();

function step() {
  if (--left > 0) setImmediate(step);
  else console.log(performance.now() - start);
}

setImmediate(step);
