'use strict';
// Prints its lines in the same order as Node does.

const fs = require('node:fs');

console.log('1. the script itself');
process.nextTick(() => console.log('2. a tick'));
Promise.resolve().then(() => console.log('3. a promise handler'));

fs.readFile(__filename, (error, contents) => {
  if (error) throw error;
  console.log(`4. a file read: this script has ${contents.length} bytes`);
  setTimeout(() => console.log('6. a timer'), 10);
  setImmediate(() => console.log('5. an immediate'));
});

process.on('exit', () => console.log('7. the exit event'));
