async function main() {
  const count = Number(process.argv[2]);
  const start = performance.now();
  let sum = 0;
  for (let i = 0; i < count; i++) sum += await i;
  if (sum !== (count * (count - 1)) / 2) throw new Error(`the sum is ${sum}`);
  console.log(performance.now() - start);
}

main();
