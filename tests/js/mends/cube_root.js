const roots = Array.from({ length: 2000 }, (_, i) => i - 1000);
show(roots.filter((root) => Math.cbrt(root ** 3) !== root).length);
show(1 / Math.cbrt(-0), Math.cbrt('0.125'), Math.cbrt(), outcome(() => Math.cbrt(1n)));
