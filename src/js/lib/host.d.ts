// What every module in lib can assume. A binding is untyped until a .d.ts file declares it.

declare module 'binding:*';
declare module 'punycode/punycode.js';
declare module 'readable-stream/*';
declare module 'node:*';

declare function require(id: string): any;
declare function queueMicrotask(callback: () => void): void;
declare const process: any;

interface ErrorConstructor {
  captureStackTrace(target: object, above?: Function): void;
  prepareStackTrace?: (error: Error, sites: any[]) => unknown;
  stackTraceLimit: number;
}
