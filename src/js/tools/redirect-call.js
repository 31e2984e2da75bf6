'use strict';
// redirect-call.js OBJECT CALLER SYMBOL
//
// In a 64-bit ELF object, makes the function CALLER call SYMBOL in place of the static function at
// whose start SYMBOL lies. The linker can then put another in its place. objcopy cannot do this, as
// a call to a static function names only that function's section.

const fs = require('node:fs');

const SECTION_SIZE = 64;
const SYMBOL_SIZE = 24;
const RELOCATION_SIZE = 24;

const [file, caller, wanted] = process.argv.slice(2);
const elf = fs.readFileSync(file);

/** @param {number} at */
const offsetAt = (at) => Number(elf.readBigUInt64LE(at));
/** @param {number} at */
const textAt = (at) => elf.toString('latin1', at, elf.indexOf(0, at));

const sections = Array.from({ length: elf.readUInt16LE(0x3c) }, (_, i) => {
  const at = offsetAt(0x28) + i * SECTION_SIZE;
  return { name: elf.readUInt32LE(at), start: offsetAt(at + 0x18), size: offsetAt(at + 0x20) };
});
const sectionNames = sections[elf.readUInt16LE(0x3e)].start;

/** @param {string} name @param {number} size @returns {number[]} where each entry starts */
function entriesOf(name, size) {
  const found = sections.find((section) => textAt(sectionNames + section.name) === name);
  if (!found) throw new Error(`${file} has no section ${name}`);
  return Array.from({ length: found.size / size }, (_, i) => found.start + i * size);
}

const [symbolNames] = entriesOf('.strtab', 1);
const symbols = entriesOf('.symtab', SYMBOL_SIZE).map((at) => ({
  name: textAt(symbolNames + elf.readUInt32LE(at)),
  section: elf.readUInt16LE(at + 6),
}));
const target = symbols.findIndex(({ name }) => name === wanted);
const calls = entriesOf(`.rela.text.${caller}`, RELOCATION_SIZE)
  .map((at) => at + 12)
  .filter((at) => symbols[elf.readUInt32LE(at)].section === symbols[target].section);
if (calls.length === 0) throw new Error(`${caller} does not call ${wanted}`);
for (const at of calls) elf.writeUInt32LE(target, at);
fs.writeFileSync(file, elf);
