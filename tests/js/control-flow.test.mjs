// Runs random programs of loops, jumps, try blocks and closures on eddy and on Node. They check the
// engine's compiler, and the mends that change its code. EDDY_SEED and EDDY_SEEDS choose others.
import { test } from 'node:test';
import { compare, temporaryFolder } from './harness.mjs';

const FIRST_SEED = Number(process.env.EDDY_SEED ?? 1);
const SEEDS = Number(process.env.EDDY_SEEDS ?? 400);

/** What the programs call. Each prints what it did, and then what its closures see. */
const SUPPORT = `
let trail, kept, ticks;
const note = (event) => trail.push(event);
const keep = (closure) => kept.push(closure);
const sometimes = () => (ticks = (ticks * 5 + 3) % 17) % 3 === 0;
function* items(id) {
  try { yield* [1, 2]; } finally { note('closed' + id); }
}
async function* slowItems(id) {
  try { yield* [1, 2]; } finally { await 0; await 0; note('closed' + id); }
}
async function drive(generator, steps) {
  while (steps-- > 0) note(JSON.stringify(await generator.next(steps)));
  return JSON.stringify(await generator.return('stopped'));
}
async function check(seed, program) {
  [trail, kept, ticks] = [[], [], seed];
  try {
    const result = program();
    note(await (result?.next ? drive(result, seed % 7) : result));
  } catch (error) {
    note('threw ' + error);
  }
  console.log(seed, trail.join(), kept.map((closure) => { try { return closure(); } catch (error) { return error.name; } }).join());
}
`;

function programOf(seed) {
  let state = seed * 2654435761;
  const below = (limit) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
  const pick = (choices) => choices[below(choices.length)];
  const [isAsync, isGenerator] = [below(2), below(2)];
  let ids = 0;

  /** `names` are the variables in scope, and `jumps` the statements that may leave from here. */
  function statement(depth, names, jumps) {
    const id = ++ids;
    const [own, name] = [`v${id}`, pick(names)];
    const block = (added = [], more = []) => {
      const inner = () => statement(depth - 1, [...names.slice(-2), ...added], [...jumps, ...more]);
      const kept = added.map((each) => `keep(() => ${each});`).join('');
      return `{ ${kept} ${Array.from({ length: 1 + below(3) }, inner).join(' ')} }`;
    };
    const exits = ['break', 'continue', `break l${id}`, `continue l${id}`];
    const loop = (head) => `l${id}: ${head} ${block([own], exits)}`;
    const simple = [
      () => `note(${name});`,
      () => `${name}++;`,
      () => `if (sometimes()) ${pick(jumps)};`,
      () => `if (sometimes()) ${pick(jumps)};`,
      () => (isGenerator ? `note(yield ${name});` : `keep(() => ${name});`),
      () => (isAsync ? `note(await ${name});` : `note(eval('${name}'));`),
    ];
    const compound = [
      () => loop(`for (let ${own} = 0; ${own} < 2; ${own}++)`),
      () => loop(`for (let ${own} = 0; ${own}++ < 2; )`),
      () => loop(`for (let ${own} of items(${isGenerator && below(2) ? 'yield' : id}))`),
      () => loop(`for (let ${own} in [1, 2])`),
      () => loop(`for ${isAsync ? `await (let ${own} of slowItems` : `(let ${own} of items`}(${id}))`),
      () => `{ let ${own} = 0; ${loop(`while (${own}++ < 2)`)} }`,
      () => `{ let ${own} = ${name}; ${block([own])} }`,
      () => `l${id}: ${block([], [`break l${id}`])}`,
      () => `switch (1) { case 1: let ${own} = ${name}; ${block([own], ['break'])} }`,
      () => `try ${block()} catch (${own}) ${block([own])}`,
      () => `try { throw [${name}]; } catch ([${own}]) ${block([own])}`,
      () => `try ${block()} finally ${block()}`,
    ];
    return pick(depth > 0 && below(4) ? compound : simple)();
  }

  const body = statement(4, ['v0'], ['throw ticks', 'return ticks']);
  const head = `${isAsync ? 'async ' : ''}function${isGenerator ? '*' : ''} ()`;
  return `await check(${seed}, ${head} { let v0 = 0; ${body} });`;
}

test('random control flow behaves as on Node', async () => {
  const programs = Array.from({ length: SEEDS }, (_, i) => programOf(FIRST_SEED + i));
  const cwd = temporaryFolder({ 'programs.mjs': SUPPORT + programs.join('\n') });
  await compare(['programs.mjs'], { cwd });
});
