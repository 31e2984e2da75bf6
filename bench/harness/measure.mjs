// Measures one row: its contestants take turns, and each gets the median of its figures.
import { Trial } from './trial.mjs';

/** @import { Program } from './programs.mjs' */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} work what is measured, in a few words
 * @property {string} unit
 * @property {number} [target] the ratio to reach
 * @property {boolean} [higherIsBetter]
 * @property {Program} eddy
 * @property {Record<string, Program>} peers
 * @property {Program[]} [uses] other programs that the row runs, such as a load generator
 * @property {(string | number)[]} [args] for every contestant, if there is no `measure`
 * @property {(trial: Trial) => unknown} [setup] runs once; its trial lasts as long as the row
 * @property {(trial: Trial, program: Program, context: Context) => Promise<number>} [measure]
 * @property {boolean} [overlap] all repeats run at once: only for rows that wait rather than work
 *
 * @typedef {object} Context
 * @property {string} name "eddy", or the peer's
 * @property {any} shared what `setup` returned
 */

const TRIAL_LIMIT_SECONDS = 180;

/** A peer that is this far behind another in each of the first rounds sits out the rest. */
const HOPELESS = { ratio: 1.5, rounds: 2 };

/** @param {number[]} figures */
function median(figures) {
  const sorted = figures.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @type {(row: Row, program: Program, context: Context) => Promise<number>} */
async function measureOnce(row, program, context) {
  const trial = new Trial();
  let timer;
  const overdue = new Promise((_, reject) => {
    const error = new Error(`${context.name} took over ${TRIAL_LIMIT_SECONDS} s`);
    timer = setTimeout(reject, TRIAL_LIMIT_SECONDS * 1000, error);
  });
  try {
    const figure = await Promise.race([
      row.measure?.(trial, program, context) ??
        trial.run(program, row.args).then((result) => result.figure),
      overdue,
    ]);
    if (!(Number.isFinite(figure) && figure > 0))
      throw new Error(`${context.name} gave ${figure}, not a positive number`);
    return figure;
  } finally {
    clearTimeout(timer);
    await trial.end();
  }
}

/**
 * Returns every contestant's figures and median, the best peer, and eddy's ratio to it.
 * @param {Row} row
 * @param {number} repeats
 */
export async function measure(row, repeats) {
  const contestants = Object.entries({ eddy: row.eddy, ...row.peers }).map(([name, program]) => ({
    name,
    program,
    figures: /** @type {number[]} */ ([]),
  }));
  /** @type {(figure: number, other: number) => number} how many times better `figure` is */
  const lead = (figure, other) => (row.higherIsBetter ? figure / other : other / figure);
  const isHopeless = (/** @type {number[]} */ figures) =>
    figures.length === HOPELESS.rounds &&
    contestants
      .slice(1)
      .some((peer) => figures.every((figure, i) => lead(peer.figures[i], figure) > HOPELESS.ratio));
  const rowTrial = new Trial();
  try {
    const shared = await row.setup?.(rowTrial);
    // Each round starts one place further on, so that nobody always runs first.
    const round = async (/** @type {number} */ number) => {
      for (let i = 0; i < contestants.length; i++) {
        const { name, program, figures } = contestants[(number + i) % contestants.length];
        if (name !== 'eddy' && isHopeless(figures)) continue;
        figures.push(await measureOnce(row, program, { name, shared }));
      }
    };
    const rounds = [...Array(repeats).keys()];
    if (row.overlap) await Promise.all(rounds.map(round));
    else for (const number of rounds) await round(number);
  } finally {
    await rowTrial.end();
  }

  const all = contestants.map(({ name, figures }) => ({ name, figures, median: median(figures) }));
  const [eddy, ...peers] = all;
  const ratioTo = (/** @type {typeof eddy} */ peer) => lead(eddy.median, peer.median);
  const [best] = peers.toSorted((a, b) => ratioTo(a) - ratioTo(b));
  return { all, eddy, best, ratio: ratioTo(best) };
}
