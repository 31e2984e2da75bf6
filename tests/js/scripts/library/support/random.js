// Seeded choices, the same on every runtime.
let state = Number(process.env.SEED ?? 1);

function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}

const pick = (items) => items[below(items.length)];
const several = (most, make) => Array.from({ length: below(most + 1) }, make);

/** Prints what the action gives, or its error, and the inputs, on one line. */
function record(inputs, action) {
  let outcome;
  try {
    outcome = action();
  } catch (error) {
    outcome = `${error.name} ${error.code}: ${error.message}`;
  }
  console.log(
    JSON.stringify([inputs, outcome], (_, each) => (typeof each === 'bigint' ? `${each}n` : each)),
  );
}

module.exports = { below, pick, several, record };
