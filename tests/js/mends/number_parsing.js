// Each is just above the middle between two doubles.
for (const text of [`${2n ** 200n + 2n ** 147n + 1n}`, `-9007199254740993.${'0'.repeat(30)}1e0`])
  show(Number(text), parseFloat(`${text}e`), parseInt(text), JSON.parse(`[${text},1]`), eval(text));
show(parseInt(`${'1'.repeat(50)}.9e5`), eval(`${'1_'.repeat(50)}1`), Number(`0x${'f'.repeat(50)}`));
