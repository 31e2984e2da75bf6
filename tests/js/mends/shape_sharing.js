function fill(count) {
  const tables = [{}, {}, {}];
  for (let i = 0; i < count; i++) for (const table of tables) table[`k${i}`] = i;
  return tables;
}
show(isLinear(250, fill));

const [first, second, third] = fill(300);
delete first.k7;
second.other = 1;
show([first, second, third].map((table) => [Object.keys(table).length, table.k7, table.k299]));
