'use strict';
// The system's zone files (RFC 8536). The C library reads only the one zone of the whole process.
//
// A file lists the changes of offset up to some year, and ends with a rule for all later years.

const { midnight, readZone } = require('binding:intl');
const { countWhile } = require('./bisect');

const SECOND = 1000;
const HOUR = 3600 * SECOND;
const DAY = 24 * HOUR;
const YEAR = 365.2425 * DAY;
const THURSDAY = 4; // the first day of 1970
const MAGIC = 0x545a6966; // "TZif"
const HEADER_SIZE = 44;
const TYPE_SIZE = 6;

const NAME = '(?:[a-z]+|<[^>]+>)';
const CLOCK = '([-+]?[\\d:]+)';
const CHANGE = `,([MJ]?[\\d.]+)(?:/${CLOCK})?`;
/** Such as CET-1CEST,M3.5.0,M10.5.0/3 */
const RULE = new RegExp(`^${NAME}${CLOCK}(?:${NAME}${CLOCK}?${CHANGE}${CHANGE})?$`, 'i');

/** @typedef {(time: number) => number} Offsets how many milliseconds a zone is ahead of UTC */

/** @param {string} clock such as -1:30 @returns {number} milliseconds */
function durationOf(clock) {
  const [hours, minutes = 0, seconds = 0] = clock.split(':').map((part) => Math.abs(Number(part)));
  return (clock[0] === '-' ? -SECOND : SECOND) * ((hours * 60 + minutes) * 60 + seconds);
}

/**
 * Returns the midnight that begins a day. "M3.5.0" is March's fifth or else last Sunday. "J60" is
 * always the first of March, but "59" counts from 0, and counts a leap day.
 * @param {number} year @param {string} day
 */
function startOf(year, day) {
  if (day[0] === 'J') {
    const number = Number(day.slice(1));
    return number < 60 ? midnight(year, 0, number) : midnight(year, 2, number - 59);
  }
  if (day[0] !== 'M') return midnight(year, 0, Number(day) + 1);
  const [month, week, weekday] = day.slice(1).split('.').map(Number);
  const earliest = week === 5 ? midnight(year, month, -6) : midnight(year, month - 1, week * 7 - 6);
  const daysLater = (weekday - THURSDAY - earliest / DAY) % 7;
  return earliest + ((daysLater + 7) % 7) * DAY;
}

/** @param {string} text @returns {Offsets | undefined} */
function parseRule(text) {
  const [, west, savingWest, first, firstClock = '2', last, lastClock = '2'] =
    RULE.exec(text) ?? [];
  if (!west) return undefined;
  const standard = 0 - durationOf(west);
  if (!first) return () => standard;
  const saving = savingWest ? 0 - durationOf(savingWest) : standard + HOUR;
  return (time) => {
    let year = 1970 + Math.round(time / YEAR);
    if (time + standard < midnight(year, 0, 1)) year--;
    const start = startOf(year, first) + durationOf(firstClock) - standard;
    const end = startOf(year, last) + durationOf(lastClock) - saving;
    const isSaving = start < end ? time >= start && time < end : time >= start || time < end;
    return isSaving ? saving : standard;
  };
}

/**
 * Finds the tables of the block that starts at `at`.
 * @param {DataView} file @param {number} at @param {number} timeSize
 */
function layoutOf(file, at, timeSize) {
  const [utcFlags, standardFlags, leaps, count, typeCount, letters] = [0, 1, 2, 3, 4, 5].map((i) =>
    file.getUint32(at + 20 + 4 * i),
  );
  const times = at + HEADER_SIZE;
  const indexes = times + count * timeSize;
  const types = indexes + count;
  const rest = letters + leaps * (timeSize + 4) + standardFlags + utcFlags;
  return { count, times, indexes, types, end: types + typeCount * TYPE_SIZE + rest };
}

/** @param {string} name @returns {Offsets | undefined} unless the system lacks that zone */
function readOffsets(name) {
  /** @type {ArrayBuffer | undefined} */
  const bytes = readZone(name);
  if (!bytes || bytes.byteLength < HEADER_SIZE) return undefined;
  const file = new DataView(bytes);
  if (file.getUint32(0) !== MAGIC) return undefined;
  // The first block has times of only 32 bits.
  const { count, times, indexes, types, end } = layoutOf(file, layoutOf(file, 0, 4).end, 8);
  const rule = parseRule(String.fromCharCode(...new Uint8Array(bytes, end)).trim());
  return (time) => {
    const passed = countWhile(
      count,
      (i) => Number(file.getBigInt64(times + 8 * i)) * SECOND <= time,
    );
    if (passed === count && rule) return rule(time);
    const type = passed && file.getUint8(indexes + passed - 1);
    return file.getInt32(types + type * TYPE_SIZE) * SECOND;
  };
}

module.exports = { readOffsets };
