import('./fixtures/exported_patterns.mjs').then((module) => show(JSON.stringify({ ...module })));
