'use strict';
// Due timers of one duration fire together, ahead of another whose deadline lies between theirs.
const spin = (ms) => {
  for (const end = Date.now() + ms; Date.now() < end;);
};
setTimeout(() => console.log('first of 10'), 10);
setTimeout(() => console.log('only of 20'), 20);
spin(30);
setTimeout(() => console.log('second of 10'), 10);
spin(15);
