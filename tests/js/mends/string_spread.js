const long = 'a'.repeat(9000);
show(JSON.stringify([{ ...'a😀' }, { ...'', ...1, ...null }, { 1: 0, ...'ab', 0: 1 }]));
show(Object.keys({ ...(long + long) }).length);
