const inner = [2];
const outer = [1, inner, inner];
inner.push(outer);
show(outcome(() => outer.join('-')), outcome(() => `${inner}`));

// A join that threw is over too.
const failing = [Symbol()];
show(outcome(() => failing.join()), failing.fill(1).join(), [].join.call('ab'));
