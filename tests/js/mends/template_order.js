const list = [1, 2, 3, 4, 5, 6];
const keep = (_, ...values) => values[0] === list;

show(`${list} less ${list.pop()}`);
show(`${list} \` ${list.length} \${ ${(list.length = 4)}`);
show(`${`${list}:${list.pop()}`}:${(list, [list])}:${list.pop()}`);
show(keep`${list}${list.pop()}`, `${keep`${list}${String(0)}`}${[list].map((each) => each === list)}`);
show(`${-0}${null}${1n}${1.5}${'text'}${{ toString: () => 7 }}${String(1)}`);
show(outcome(() => `${Symbol()}${String(1)}`));

// Text that grows at its end must not be copied at each step.
const grow = (count) => {
  for (let i = 0, text = ''; i < count; i++) text = `${text}${String(i)} and some more`;
};
show(isLinear(1000, grow));
