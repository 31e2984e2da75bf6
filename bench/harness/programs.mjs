// The kinds of program that a row can run, and how each is installed and built.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';

export const benchFolder = resolve(import.meta.dirname, '..');
export const root = resolve(benchFolder, '..');
export const buildFolder = resolve(root, process.env.EDDY_BUILD ?? 'build');
const peersFolder = join(root, '.deps/peers');

/**
 * @typedef {object} Options
 * @property {(string | number)[]} [args] come before the row's own
 * @property {Record<string, string>} [env]
 * @property {string[]} [needs] arguments for scripts/setup, such as "apt:nginx" or "npm:bench"
 * @property {string[]} [targets] CMake targets to build
 *
 * @typedef {object} Program
 * @property {string[]} argv
 * @property {Record<string, string>} env
 * @property {string[]} needs
 * @property {string[]} targets
 * @property {() => void} [compile] builds what CMake does not
 */

/**
 * Any command. The functions below take a file's path from bench/.
 * @param {string[]} argv
 * @param {Options} [options]
 * @param {Options} [implied] what the kind of program adds to `needs` and `targets`
 * @returns {Program}
 */
export function command(argv, options = {}, implied = {}) {
  return {
    argv: [...argv, ...(options.args ?? []).map(String)],
    env: options.env ?? {},
    needs: [...(implied.needs ?? []), ...(options.needs ?? [])],
    targets: [...(implied.targets ?? []), ...(options.targets ?? [])],
  };
}

/** @typedef {(file: string, options?: Options) => Program} Kind */

/** @param {string} file */
const targetOf = (file) => `bench-${file.replace(/\.\w+$/, '').replace('/', '-')}`;

/** @type {Kind} A C program, on the libraries whose headers it includes. */
export function c(file, options) {
  const source = readFileSync(join(benchFolder, file), 'utf8');
  const needs = [];
  if (source.includes('<uv.h>')) needs.push('conda:libuv');
  if (source.includes('<ev.h>')) needs.push('apt:libev-dev');
  const target = targetOf(file);
  return command([join(buildFolder, 'bench', target)], options, { needs, targets: [target] });
}

/** @type {Kind} */
export function go(file, options) {
  const output = join(buildFolder, 'bench', `${targetOf(file)}-go`);
  const source = join(benchFolder, file);
  return {
    ...command([output], options, { needs: ['conda:go-nocgo'] }),
    compile: () => tool(join(peersFolder, 'bin/go'), 'build', '-o', output, source),
  };
}

/** @type {Kind} */
export const node = (file, options) =>
  command([process.execPath, join(benchFolder, file)], options);

/** @type {Kind} */
export const bun = (file, options) =>
  command([join(peersFolder, 'bin/bun'), '--no-install', join(benchFolder, file)], options, {
    needs: ['conda:bun'],
  });

/** @type {(args: string[], options?: Options) => Program} The eddy command. */
export const eddy = (args, options) =>
  command([join(buildFolder, 'eddy'), ...args], options, { targets: ['eddy-cli'] });

/** @type {Kind} */
export const eddyRun = (file, options) => eddy(['run', join(benchFolder, file)], options);

/** @type {Kind} A program of examples/, by its name. */
export const example = (name, options) =>
  command([join(buildFolder, 'examples', name)], options, { targets: [`example-${name}`] });

export const usageTool = c('harness/usage.c');

/**
 * Runs a build tool, whose output must stay out of the results.
 * @param {string} file
 * @param {string[]} args
 */
function tool(file, ...args) {
  execFileSync(file, args, { cwd: root, stdio: ['inherit', 2, 2] });
}

/**
 * Installs and builds whatever the programs lack.
 * @param {Program[]} programs
 */
export function build(programs) {
  const all = [usageTool, ...programs];
  tool(join(root, 'scripts/setup'), 'build', ...new Set(all.flatMap((program) => program.needs)));
  const generator = existsSync(join(buildFolder, 'CMakeCache.txt')) ? [] : ['-GNinja'];
  tool('cmake', '-B', buildFolder, '--log-level=WARNING', ...generator);
  const targets = new Set(all.flatMap((program) => program.targets));
  tool('cmake', '--build', buildFolder, `-j${availableParallelism()}`, '--target', ...targets);
  for (const program of all) program.compile?.();
}
