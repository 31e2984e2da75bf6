const afterOffset = (text) => text.replace(/.* GMT[-+]\d{4}/, '').replace(/\(.+\)/, '(name)');
const date = new Date(1e12);
show([date.toString(), date.toTimeString(), `${date}`, Date()].map(afterOffset));
show(date.toDateString(), date.toUTCString(), new Date(NaN), new Date(NaN).toTimeString());
show(outcome(() => Date.prototype.toString.call({})));
