const generators = [
  async function* () {
    yield 1;
  },
  async function* () {
    yield Promise.reject(2);
  },
  async function* () {
    try {
      yield 3;
    } finally {
      await null;
    }
  },
];
const orders = ['next next next next next', 'next return next throw return next', 'return next next'];

const trail = [];
for (const [i, make] of generators.entries()) {
  for (const [j, order] of orders.entries()) {
    const generator = make();
    const answers = (trail[i * orders.length + j] = []);
    for (const method of order.split(' '))
      generator[method](method).then(JSON.stringify, String).then((text) => answers.push(text));
  }
}
setTimeout(() => trail.forEach((answers) => show(...answers)), 0);
