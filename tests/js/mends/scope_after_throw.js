/* eslint-disable no-unsafe-finally */
const fail = () => null.property;
const rounds = [
  (keep) => {
    for (const n of [0, 1, 2]) {
      try {
        const own = n;
        keep(() => own);
        fail();
      } catch {}
    }
  },
  (keep) => {
    for (let n = 0; n < 3; n++) {
      try {
        for (const item of [n]) fail(keep(() => item));
      } catch {}
    }
  },
  (keep) => {
    for (const n of [0, 1, 2]) {
      try {
        throw n;
      } catch (thrown) {
        return keep(() => thrown);
      } finally {
        continue;
      }
    }
  },
  (keep) => {
    let n = 0;
    while (n < 3) {
      try {
        try {
          fail();
        } finally {
          const own = n++;
          fail(keep(() => own));
        }
      } catch {}
    }
  },
];

for (const run of rounds) {
  const closures = [];
  run((closure) => closures.push(closure));
  show(...closures.map(outcome));
}
