// The rules for game.c: catch the falling blocks with the arrow keys.
// A timer drops the blocks, a file keeps the best score, and a socket takes commands.
/* global game */
const fs = require('node:fs/promises');
const net = require('node:net');
const readline = require('node:readline');

const [WIDTH, HEIGHT, BLOCK, PADDLE] = [640, 400, 16, 120];
const scoreFile = process.argv[2] ?? 'best-score.txt';

/** @type {{ x: number, y: number }[]} */
let blocks = [];
let paddle = (WIDTH - PADDLE) / 2;
let score = 0;
let best = 0;

/** @param {number} x */
const drop = (x) => blocks.push({ x, y: 0 });
setInterval(() => drop(Math.random() * (WIDTH - BLOCK)), 700);

/** Called for each frame. @param {number} steering -1, 0 or 1 */
game.update = (steering) => {
  paddle = Math.max(0, Math.min(WIDTH - PADDLE, paddle + 10 * steering));
  for (const block of blocks) block.y += 6;
  const landed = blocks.filter(({ y }) => y >= HEIGHT - 2 * BLOCK);
  blocks = blocks.filter((block) => !landed.includes(block));
  score += landed.filter(({ x }) => x + BLOCK > paddle && x < paddle + PADDLE).length;
  best = Math.max(best, score);

  game.clear();
  game.draw(paddle, HEIGHT - BLOCK, PADDLE, BLOCK);
  for (const { x, y } of blocks) game.draw(x, y, BLOCK, BLOCK);
};

/** @param {string} line @returns {Promise<string>} */
async function obey(line) {
  const [command, argument] = line.trim().split(' ');
  if (command === 'drop') drop(Number(argument));
  else if (command === 'save') await fs.writeFile(scoreFile, `${best}\n`);
  else if (command === 'quit') game.quit();
  else if (command !== 'score') return 'say: drop X, score, save or quit';
  return `score ${score}, best ${best}, falling ${blocks.length}`;
}

/** @param {net.Socket} player */
async function serve(player) {
  for await (const line of readline.createInterface({ input: player })) {
    player.write(`${await obey(line)}\n`);
  }
  player.end();
}

async function main() {
  best = Number(await fs.readFile(scoreFile, 'utf8').catch(() => 0)) || 0;
  const server = net.createServer({ allowHalfOpen: true }, serve).listen(0, '127.0.0.1', () => {
    console.log(`best score ${best}; commands on port ${server.address().port}`);
  });
}

main();
