for (const members of [
  'async; static async ; async method() {} asynchronous;',
  'get\nvalue() { return 1; } set\n["value"](value) {}',
  'get\n*value() {} set\n= 1; get #hidden() {} get',
]) {
  const instance = outcome(() => new ((0, eval)(`(class { ${members}\n})`))());
  show(Object.keys(instance), typeof instance.value);
}
