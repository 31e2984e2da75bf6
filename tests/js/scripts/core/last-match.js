// A match made by a built-in module does not replace the script's.
/(kept)/.test('kept');
console.log(require('util').inspect({ key: "it's" }).length > 0);
console.log(process.versions.eddy ? RegExp.$1 : 'kept');
