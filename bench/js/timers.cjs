// Delays are short, so that the figure is the runtime's work and not the wait.
const count = Number(process.argv[2]);
const start = performance.now();
let fired = 0;

function fire() {
  if (++fired === count) console.log(performance.now() - start);
}

for (let i = 0; i < count; i++) setTimeout(fire, i % 10);
