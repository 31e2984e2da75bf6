const piece = 'x'.repeat(300);
const STEPS = [(text) => text.concat(piece), (text) => String(text) + piece];
const looping = (step) => (count) => {
  for (let i = 0, text = ''; i < count; i++) text = step(text);
};
show(STEPS.every((step) => isLinear(150, looping(step))));

const long = 'x'.repeat(9000);
show((long + long).concat(1, null, { toString: () => 'a', valueOf: () => 'b' }).slice(-8));
show(outcome(() => (long + long).concat('a', Symbol())), typeof new String(long + long));
