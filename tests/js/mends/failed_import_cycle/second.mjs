export * from './first.mjs';
