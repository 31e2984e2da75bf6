(async () => {
  for (const name of ['first', 'second', 'first', 'second'])
    show(await import(`./failed_import_cycle/${name}.mjs`).then(Object.keys, () => 'failed'));
})();
