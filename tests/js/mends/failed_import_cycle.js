(async () => {
  for (const name of ['first', 'second', 'first', 'second'])
    show(await import(`./fixtures/cycle-${name}.mjs`).then(Object.keys, () => 'failed'));
})();
