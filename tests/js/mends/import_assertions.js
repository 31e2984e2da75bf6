import('./fixtures/asserting.mjs').then(
  (module) => show(module.default),
  (error) => show(error.name),
);
