import { fraction, fromForms, pick } from './support/random.mjs';

export default () =>
  fromForms(200, [() => `Math.${pick(['floor', 'ceil', 'round', 'trunc'])}(${fraction() * 20 - 10})`]);
