'use strict';

const binding = require('binding:intl');

/** @param {string} name @returns {string | undefined} */
function findZone(name) {
  if (/^(etc\/)?(utc|gmt)$/i.test(name)) return 'UTC';
  const capitalized = name.toLowerCase().replace(/(?<![a-z])[a-z]/g, (c) => c.toUpperCase());
  const zone = binding.canonicalZone(name) ?? binding.canonicalZone(capitalized);
  return zone?.replace(/^Etc\/(UTC|GMT)$/, 'UTC');
}

/** TZ may hold a zone's name, a file, or rules, for which today's offset has to do. */
function hostZone() {
  /** @type {string} */
  const name = binding.hostZone();
  const file = name.startsWith('/') && require('binding:loader').realPath(name);
  const zone = findZone(file ? file.split('zoneinfo/').at(-1) : name) ?? 'UTC';
  const east = -new Date().getTimezoneOffset();
  if (zone !== 'UTC' || east === 0) return zone;
  const offset = `${Math.floor(Math.abs(east) / 60)}:${`${Math.abs(east) % 60}`.padStart(2, '0')}`;
  return `GMT${east < 0 ? '-' : '+'}${offset}`;
}

/** @param {string} [name] @returns {string} that zone, or the system's */
function chooseZone(name) {
  const zone = name === undefined ? hostZone() : findZone(name);
  if (!zone) throw new RangeError(`Invalid time zone specified: ${name}`);
  return zone;
}

/** @type {{setting?: string, formatter: any} | undefined} */
let naming;

/** @param {Date} date @param {string} text from the engine, which leaves out the zone's name */
function withZoneName(date, text) {
  if (text === 'Invalid Date') return text;
  const setting = process.env.TZ;
  if (!naming || naming.setting !== setting)
    naming = { setting, formatter: binding.dateFormatter('en', hostZone(), 'zzzz') };
  return `${text} (${naming.formatter.format(Date.prototype.getTime.call(date))[0]})`;
}

module.exports = { chooseZone, withZoneName };
