'use strict';
// Prints the error that ends a script: where it arose, the line itself, and the error.

const { kindOf, readText } = require('binding:loader');
const { print, version } = require('binding:process');

const FRAME = /^ {4}at (?:.*? \()?((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/m;
const LONGEST_LINE = 300;

/** @param {string} stack @returns {string} the first frame in a file, with its source line */
function excerpt(stack) {
  const [, place, line, column] = FRAME.exec(stack) ?? [];
  if (!place) return '';
  const path = place.startsWith('/') ? place : require('./modules/file-url').toPath(place);
  const lines = kindOf(path) === 'file' ? readText(path).split(/\r?\n/) : [];
  const text = lines[Number(line) - 1];
  if (text === undefined || text.length > LONGEST_LINE) return `${place}:${line}\n\n`;
  const offset = Number(column) - 1;
  return `${place}:${line}\n${text}\n${text.slice(0, offset).replace(/[^\t]/g, ' ')}^\n\n`;
}

/** @param {any} error */
function showFatal(error) {
  let text;
  try {
    const stack = String(error?.stack ?? error);
    text = stack;
    const shown = typeof error === 'string' ? error : require('node:util').inspect(error);
    text = Object(error) === error ? excerpt(stack) + shown : `Uncaught ${shown}`;
  } catch {
    text ??= 'An exception that cannot be shown';
  }
  print(2, `${text}\n\neddy ${version}\n`);
}

module.exports = { showFatal };
