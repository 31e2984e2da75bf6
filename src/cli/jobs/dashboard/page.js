/* global document, location */
// The dashboard's script. What comes from the store enters the page only as text nodes.

const REFRESH_MS = 1000;

/** @typedef {Record<string, any>} Json What `status --json` or `results --json` prints. */

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {(string | Node)[]} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {string} path @returns {Promise<Json>} */
async function get(path, query = '') {
  const response = await fetch(path + location.search + query);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {number} number */
const count = (number) => number.toLocaleString(undefined, { maximumFractionDigits: 1 });

/** @param {number | null} seconds */
function duration(seconds) {
  if (seconds === null) return 'unknown';
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return minutes ? `${minutes}m ${Math.floor(seconds % 60)}s` : `${Math.round(seconds)}s`;
}

/** @param {Json} worker */
function workerRow({ host, pid, running, concurrency, finished, rate }) {
  const cells = [host, pid, `${running} of ${concurrency}`, count(finished), `${count(rate)}/s`];
  return element('tr', ...cells.map((text) => element('td', text)));
}

/** @param {Json} status */
function showStatus(status) {
  const ended = status.done + status.failed + status.cancelled;
  const total = ended + status.waiting + status.running;
  document.title = `${ended}/${total} ${status.queue}`;
  part('queue').textContent = status.queue + (status.paused ? ' (paused)' : '');
  part('store').textContent = `${status.store}, ${count(status.bytes / 1e6)} MB`;
  Object.assign(part('progress'), { max: total || 1, value: ended });
  const figures = [
    ...['waiting', 'running', 'done', 'failed', 'cancelled'].map((key) => [key, count(status[key])]),
    ['rate', `${count(status.rate)}/s`],
    ['ETA', duration(status.eta)],
    ['time taken', duration(status.elapsed)],
  ];
  part('figures').replaceChildren(
    ...figures.map(([name, value]) => element('div', element('dt', name), element('dd', value))),
  );
  part('workers').replaceChildren(...status.workers.map(workerRow));
}

/** @param {Json} job */
function failureEntry(job) {
  const remark = job.cut ? ' (only the end of its output is shown)' : '';
  return element(
    'article',
    element('h3', job.item),
    element('p', `Job ${job.number}, attempt ${job.attempts}: ${job.error}${remark}`),
    ...[job.output, job.log].filter(Boolean).map((text) => element('pre', text)),
  );
}

const failures = { known: 0, wanted: 50, shown: '' };

/** Reads the list from its start, since a job can fail or be retried anywhere in it. */
async function showFailures() {
  const jobs = [];
  for (let cursor = 0; jobs.length < Math.min(failures.wanted, failures.known); ) {
    const page = await get('/failures', `&cursor=${cursor}`);
    if (page.jobs.length === 0) break;
    jobs.push(...page.jobs);
    cursor = page.cursor;
  }
  part('more').hidden = jobs.length >= failures.known;
  // Replacing what has not changed would undo the reader's scrolling and selection.
  const text = JSON.stringify(jobs);
  if (text !== failures.shown) part('failures').replaceChildren(...jobs.map(failureEntry));
  failures.shown = text;
}

async function refresh() {
  try {
    const status = await get('/status');
    showStatus(status);
    if (status.failed !== failures.known) {
      failures.known = status.failed;
      await showFailures();
    }
    part('trouble').textContent = '';
  } catch (error) {
    failures.known = -1;
    part('trouble').textContent = `Not up to date: ${/** @type {Error} */ (error).message}`;
  }
  setTimeout(refresh, REFRESH_MS);
}

part('more').addEventListener('click', () => {
  failures.wanted *= 2;
  showFailures();
});
refresh();
