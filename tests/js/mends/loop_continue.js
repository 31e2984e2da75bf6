/* eslint-disable no-unreachable */
const loops = [
  (keep) => {
    for (let i = 0; i < 3; i++) if (keep(() => i) === 2) continue;
  },
  (keep) => {
    outer: for (let i = 0; i < 3; i++) for (let j = 0; keep(() => [i, j]); j++) continue outer;
  },
  (keep) => {
    for (let i = 0; ; ) {
      if (keep(() => i) === 3) break;
      if (++i) continue;
    }
  },
  (keep) => {
    for (let i = 0; i < 6; i++) {
      try {
        continue;
      } finally {
        keep(() => i);
        i++;
      }
    }
  },
  // An inner loop's continue must not give the outer one a new variable.
  (keep) => {
    for (let i = 0; i < 3; i++) while (i < 2 && keep(() => i)) if (++i) continue;
  },
];

for (const loop of loops) {
  const closures = [];
  loop((closure) => closures.push(closure));
  show(...closures.map((closure) => closure()));
}
