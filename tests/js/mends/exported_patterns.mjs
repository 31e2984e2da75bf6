export const [a, [b] = [2], ...c] = [1, undefined, 3];
export const { d, e: [f], ...g } = { d: 4, e: [5], h: 6 },
  plain = (() => {
    const [hidden] = [7];
    return hidden;
  })();
