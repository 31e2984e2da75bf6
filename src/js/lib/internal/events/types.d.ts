type Name = string | symbol;

export class EventEmitter {
  static [member: string]: any;
  constructor(options?: { captureRejections?: boolean });
  domain?: any;
  emit(name: Name, ...args: unknown[]): boolean;
  on(name: Name, listener: Function): this;
  addListener(name: Name, listener: Function): this;
  once(name: Name, listener: Function): this;
  prependListener(name: Name, listener: Function): this;
  prependOnceListener(name: Name, listener: Function): this;
  off(name: Name, listener: Function): this;
  removeListener(name: Name, listener: Function): this;
  removeAllListeners(name?: Name): this;
  listeners(name: Name): Function[];
  rawListeners(name: Name): Function[];
  listenerCount(name: Name, listener?: Function): number;
  eventNames(): Name[];
  getMaxListeners(): number;
  setMaxListeners(limit: number): this;
}
