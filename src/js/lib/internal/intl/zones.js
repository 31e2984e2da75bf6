'use strict';
// Time zones. Their names are ICU's, but their offsets are the system's, as those of Date are. The
// system's data is updated several times a year, and ICU's may be years old.

const binding = require('binding:intl');

const HOUR = 3600e3;
const HALF_YEAR = 182 * 24 * HOUR;
/** What may name a file. The folders posix and right repeat the others. */
const AREA_AND_PLACE = /^(?!posix|right)[a-z]+(\/[\w+-]+)+$/i;
const UTC = /^(Etc\/)?(UTC|GMT)$/i;

/** @typedef {import('./zone-file').Offsets} Offsets */

/** @param {number} offset @returns {string} ICU's name for the zone that always has it */
function fixedZone(offset) {
  const seconds = Math.abs(offset) / 1000;
  const parts = [seconds / 3600, (seconds / 60) % 60, ...(seconds % 60 ? [seconds % 60] : [])];
  const clock = parts.map((part) => `${Math.floor(part)}`.padStart(2, '0')).join(':');
  return `GMT${offset < 0 ? '-' : '+'}${clock}`;
}

class Zone {
  #icu;
  /** @type {Record<string, string>} */
  #names = {};

  /** @param {string} name @param {Offsets} [offsetAt] ICU's, if the system has none */
  constructor(name, offsetAt) {
    this.name = UTC.test(name) ? 'UTC' : name;
    /** The name that ICU gets. It has only offsets to show for a zone that it does not know. */
    this.id = binding.canonicalZone(name) || name.startsWith('GMT') ? name : undefined;
    this.#icu = this.id && binding.zone(this.id);
    this.offsetAt = offsetAt ?? ((time) => this.#icuOffsetAt(time));
  }

  /** @param {number} time @returns {number} */
  #icuOffsetAt(time) {
    return this.#icu && this.#icu.standardOffset(time) + this.#icu.saving(time);
  }

  /** @param {number} time @returns {string} a zone for which ICU has the right offset then */
  idAt(time) {
    const offset = this.offsetAt(time);
    return this.id && offset === this.#icuOffsetAt(time) ? this.id : fixedZone(offset);
  }

  /**
   * Returns a name such as "Central Standard Time", if ICU has one for the offset at that time. It
   * still has where a country has only given up daylight saving, or taken it up again.
   * @param {number} time @param {string} locale @param {boolean} [isShort]
   * @returns {string | undefined}
   */
  nameAt(time, locale, isShort = false) {
    if (!this.#icu) return undefined;
    const standard = this.#icu.standardOffset(time);
    const saving = this.offsetAt(time) - standard;
    const key = `${locale} ${saving !== 0} ${isShort}`;
    const name = (this.#names[key] ??= this.#icu.displayName(locale, saving !== 0, isShort));
    if (saving === this.#icu.saving(time)) return name;
    const isSeasonal = [time - HALF_YEAR, time + HALF_YEAR].some(
      (other) => this.offsetAt(other) === standard,
    );
    const fits = saving === 0 || (saving === HOUR && isSeasonal);
    return fits && !/\p{Nd}|^(GMT|UTC)$/u.test(name) ? name : undefined;
  }
}

/** @type {Map<string, string> | undefined} */
let spellings;

/** @param {string} name in any case @returns {string} */
function spelled(name) {
  if (binding.canonicalZone(name)) return name;
  /** @param {string} each @returns {[string, string]} */
  const entry = (each) => [each.toLowerCase(), each];
  spellings ??= new Map(binding.zoneNames().map(entry));
  const lower = name.toLowerCase();
  return spellings.get(lower) ?? lower.replace(/(?<![a-z])[a-z]/g, (c) => c.toUpperCase());
}

/** By their names in lower case. @type {Map<string, Zone>} */
const found = new Map();

/** @param {string} given @returns {Zone | undefined} */
function findZone(given) {
  const key = given.toLowerCase();
  if (found.has(key)) return found.get(key);
  const { readOffsets } = require('./zone-file');
  const name = spelled(given);
  const canonical = binding.canonicalZone(name);
  if (!canonical && !AREA_AND_PLACE.test(name)) return undefined;
  const offsets = readOffsets(name) ?? (canonical && readOffsets(canonical));
  if (!canonical && !offsets) return undefined;
  return found.set(key, new Zone(canonical ?? name, offsets)).get(key);
}

/** @type {{setting?: string, zone: Zone} | undefined} */
let host;

/** TZ may hold a zone's name, a file, or rules, for which today's offset is the only name. */
function hostZone() {
  const setting = binding.zoneSetting();
  if (host && host.setting === setting) return host.zone;
  /** @type {string} */
  let name = setting?.replace(/^:/, '') ?? binding.hostZone();
  if (name.startsWith('/'))
    name = require('binding:loader').realPath(name).split('zoneinfo/').at(-1);
  name = name.replace(/^(posix|right)\//, '');
  const isNamed = binding.canonicalZone(name) || findZone(name)?.name === name;
  const offset = binding.localOffset(isNamed ? 0 : Date.now());
  if (!isNamed) name = offset === 0 ? 'UTC' : fixedZone(offset);
  // A formatter keeps its zone when TZ changes.
  const zone = new Zone(binding.canonicalZone(name) ?? name, (time) =>
    binding.zoneSetting() === setting
      ? binding.localOffset(time)
      : (findZone(name)?.offsetAt(time) ?? offset),
  );
  return (host = { setting, zone }).zone;
}

/** @param {string} [name] @returns {Zone} that zone, or the process's */
function chooseZone(name) {
  const zone = name === undefined ? hostZone() : findZone(UTC.test(name) ? 'UTC' : name);
  if (!zone) throw new RangeError(`Invalid time zone specified: ${name}`);
  return zone;
}

/** For engine/mends/date_text.c. @param {string} text @param {number} time */
function withZoneName(text, time) {
  if (Number.isNaN(time)) return text;
  const zone = hostZone();
  const name = zone.nameAt(time, require('./locales').defaultLocale());
  return `${text} (${name ?? fixedZone(zone.offsetAt(time))})`;
}

module.exports = { chooseZone, withZoneName };
