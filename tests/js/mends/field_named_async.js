const source = '(class { async; static async ; async method() {} asynchronous; })';
show(outcome(() => Object.keys(new ((0, eval)(source))())));
