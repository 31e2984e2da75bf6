'use strict';
// redirect.js LINKER OBJCOPY ARCHIVE FOLDER SOURCE...
//
// Carries out the macros of engine/mend.h that the sources use. Writes to FOLDER:
//
//   engine.o    QuickJS from ARCHIVE. Each borrowed or redirected function has a global name, and
//               what referred to a redirected one refers to a weak symbol in the same place. The
//               linker then prefers eddy's definition, and a program without it gets the original.
//   mends.inc   The names of the mends and redirections, for engine/mend.c.
//
// objcopy cannot redirect by itself, as a call to a static function names only that one's section.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const SECTION_SIZE = 64;
const SYMBOL_SIZE = 24;
const RELOCATION_SIZE = 24;
const FUNCTION_SYMBOL = 2;
/** An x86-64 instruction counts its displacement from the end of these four bytes. */
const DISPLACEMENT_SIZE = 4;

/** @typedef {{name: string, isFunction: boolean, section: number, value: number}} ElfSymbol */

/** A 64-bit little-endian ELF object. */
class ObjectFile {
  /** @param {string} file */
  constructor(file) {
    const bytes = (this.bytes = fs.readFileSync(file));
    const headers = Array.from({ length: bytes.readUInt16LE(0x3c) }, (_, i) => {
      const at = this.numberAt(0x28) + i * SECTION_SIZE;
      return { at, start: this.numberAt(at + 0x18), size: this.numberAt(at + 0x20) };
    });
    const sectionNames = headers[bytes.readUInt16LE(0x3e)].start;
    this.sections = headers.map(({ at, start, size }) => ({
      name: this.textAt(sectionNames + bytes.readUInt32LE(at)),
      start,
      size,
    }));
    const [symbolNames] = this.entriesOf(/^\.strtab$/, 1);
    /** @type {ElfSymbol[]} */
    this.symbols = this.entriesOf(/^\.symtab$/, SYMBOL_SIZE).map((at) => ({
      name: this.textAt(symbolNames + bytes.readUInt32LE(at)),
      isFunction: (bytes[at + 4] & 0xf) === FUNCTION_SYMBOL,
      section: bytes.readUInt16LE(at + 6),
      value: this.numberAt(at + 8),
    }));
  }

  /** @param {number} at */
  numberAt(at) {
    return Number(this.bytes.readBigInt64LE(at));
  }

  /** @param {number} at */
  textAt(at) {
    return this.bytes.toString('latin1', at, this.bytes.indexOf(0, at));
  }

  /** @param {RegExp} names @param {number} size @returns {number[]} where each entry starts */
  entriesOf(names, size) {
    return this.sections
      .filter(({ name }) => names.test(name))
      .flatMap((found) => Array.from({ length: found.size / size }, (_, i) => found.start + i * size));
  }

  /** @param {string} name @returns {ElfSymbol} */
  functionNamed(name) {
    const found = this.symbols.filter((symbol) => symbol.isFunction && symbol.name === name);
    if (found.length === 1 && found[0].value === 0) return found[0];
    throw new Error(`this build of QuickJS has no function ${name} in a section of its own`);
  }

  /** Points every reference to the start of the function `name` at it. @param {string} name */
  referTo(name) {
    const target = this.functionNamed(name);
    const references = this.entriesOf(/^\.rela\.(text|data)/, RELOCATION_SIZE).filter((at) => {
      const { section, value } = this.symbols[this.bytes.readUInt32LE(at + 12)];
      if (section !== target.section || value !== 0) return false;
      return [0, -DISPLACEMENT_SIZE].includes(this.numberAt(at + 16));
    });
    if (references.length === 0) throw new Error(`this build of QuickJS does not refer to ${name}`);
    for (const at of references) this.bytes.writeUInt32LE(this.symbols.indexOf(target), at + 12);
  }
}

/** Leaves an equal file alone, so that nothing is built again. @param {string} file @param {Buffer} bytes */
function update(file, bytes) {
  if (!fs.existsSync(file) || !fs.readFileSync(file).equals(bytes)) fs.writeFileSync(file, bytes);
}

const [linker, objcopy, archive, folder, ...files] = process.argv.slice(2);
const sources = files.map((file) => fs.readFileSync(file, 'utf8')).join('\n');

/** @param {RegExp} pattern @returns {string[]} its first group, once for each different match */
const namesBy = (pattern) => [...new Set(Array.from(sources.matchAll(pattern), ([, name]) => name))];
const mends = namesBy(/^JS_MEND\((\w+)/gm);
const redirected = namesBy(/^JS_REDIRECT\([^,]+,\s*(\w+)/gm);
const borrowed = namesBy(/^JS_(?:BORROW|REDIRECT)\([^,]+,\s*(\w+)/gm);

const scratch = path.join(folder, 'engine-scratch.o');
execFileSync(linker, ['-r', '--strip-debug', '--undefined=JS_NewRuntime', '-o', scratch, archive]);
const original = new ObjectFile(scratch);
/** @param {string} prefix @param {string} binding @returns {(name: string) => string} */
const alias = (prefix, binding) => (name) => {
  const section = original.sections[original.functionNamed(name).section].name;
  return `--add-symbol=${prefix}${name}=${section}:0,${binding},function`;
};
execFileSync(objcopy, [
  ...borrowed.map(alias('eddy__js_engine_', 'global')),
  ...redirected.map(alias('eddy__js_redirect_', 'weak')),
  scratch,
]);
const engine = new ObjectFile(scratch);
fs.rmSync(scratch);
for (const name of redirected) engine.referTo(`eddy__js_redirect_${name}`);
update(path.join(folder, 'engine.o'), engine.bytes);

const lines = [
  ...mends.map((name) => `MEND(${name})\n`),
  ...redirected.map((name) => `REDIRECT(${name})\n`),
];
update(path.join(folder, 'mends.inc'), Buffer.from(lines.join('')));
