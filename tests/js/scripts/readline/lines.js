const readline = require('node:readline');
const { PassThrough, Readable } = require('node:stream');

async function main() {
  const chunks = ['one\r', '\ntwo\rth', Buffer.of(0xe2, 0x82), Buffer.of(0xac), '\n\nlast'];
  for await (const line of readline.createInterface({
    input: Readable.from(chunks),
    crlfDelay: Infinity,
  })) {
    console.log([line]);
  }

  let sum = 0;
  const many = Readable.from(Array.from({ length: 50 }, () => '1\n'.repeat(700)));
  for await (const line of readline.createInterface({ input: many })) sum += Number(line);
  console.log(sum);

  const input = new PassThrough();
  const own = readline.promises.createInterface({ input, output: process.stdout });
  const answer = own.question('name? ');
  input.write('Ada\n');
  console.log(await answer);
  const controller = new AbortController();
  const unanswered = own.question('age? ', { signal: controller.signal });
  controller.abort();
  console.log(await unanswered.catch((error) => error.name));
  own.close();
  console.log(await own.question('late? ').catch((error) => error.code));
}

main();
