const piece = 'x'.repeat(600);
function growAtBothEnds(count) {
  for (let i = 0, text = ''; i < count; i++) text = piece + (text + piece);
}
show(isLinear(200, growAtBothEnds));

// Pieces of every size, on either side, keep their order.
let text = '';
const before = [];
const after = [];
for (let i = 0; i < 1500; i++) {
  const next = `${i},`.repeat(i % 97 === 0 ? 2000 : (i * 37) % 300);
  text = i % 3 ? text + next : next + text;
  (i % 3 ? after : before).push(next);
  if (i % 400 === 0) text.trim();
}
show(text === [...before.reverse(), ...after].join(''));
