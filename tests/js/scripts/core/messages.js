for (const fail of [
  () => Object.keys(null),
  () => new Array(-1),
  () => [].reduce(Math.max),
  () => new Date(NaN).toISOString(),
  () => decodeURIComponent('%'),
  () => decodeURIComponent('%ff'),
  () => late,
  () => {
    throw new Error('the store is not initialized');
  },
]) {
  try {
    fail();
  } catch (error) {
    console.log(`${error}`);
  }
}
const late = 1;
