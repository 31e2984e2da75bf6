// Measures a row, or a group of rows: the contestants take turns, and each gets the median of its figures.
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
 * @property {string} [group] rows whose peers do the very same work name one, and share their runs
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

/** @param {Row} row @param {string} name @param {Program} program */
const contestant = (row, name, program) => ({
  row,
  name,
  program,
  figures: /** @type {number[]} */ ([]),
});

/**
 * Returns for each row every contestant's figures and median, the best peer, and eddy's ratio to it.
 * @param {Row[]} rows of one group; the first gives the peers and the setup
 * @param {number} repeats
 */
export async function measure(rows, repeats) {
  const [first] = rows;
  const ours = rows.map((row) => contestant(row, 'eddy', row.eddy));
  const peers = Object.entries(first.peers).map((peer) => contestant(first, ...peer));
  const contestants = [...ours, ...peers];
  /** @type {(figure: number, other: number) => number} how many times better `figure` is */
  const lead = (figure, other) => (first.higherIsBetter ? figure / other : other / figure);
  const isHopeless = (/** @type {number[]} */ figures) =>
    figures.length === HOPELESS.rounds &&
    peers.some((peer) => figures.every((figure, i) => lead(peer.figures[i], figure) > HOPELESS.ratio));
  const rowTrial = new Trial();
  try {
    const shared = await first.setup?.(rowTrial);
    // Each round starts one place further on, so that nobody always runs first.
    const round = async (/** @type {number} */ number) => {
      for (let i = 0; i < contestants.length; i++) {
        const { row, name, program, figures } = contestants[(number + i) % contestants.length];
        if (name !== 'eddy' && isHopeless(figures)) continue;
        figures.push(await measureOnce(row, program, { name, shared }));
      }
    };
    const rounds = [...Array(repeats).keys()];
    if (first.overlap) await Promise.all(rounds.map(round));
    else for (const number of rounds) await round(number);
  } finally {
    await rowTrial.end();
  }

  const all = contestants.map((each) => ({ ...each, median: median(each.figures) }));
  const theirs = all.slice(ours.length);
  const best = theirs.reduce((a, b) => (lead(b.median, a.median) > 1 ? b : a));
  return all.slice(0, ours.length).map((eddy) => ({
    row: eddy.row,
    all: [eddy, ...theirs],
    eddy,
    best,
    ratio: lead(eddy.median, best.median),
  }));
}
