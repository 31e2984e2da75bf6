// The types of eddy's own modules. Times are in milliseconds. A failure of eddy's own is an Error
// with a `code` such as 'ETIMEDOUT'. An option that does not exist is a TypeError.

declare module 'eddy:queue' {
  /** The program's AbortSignal, if its types have one. */
  export type Signal = typeof globalThis extends { AbortSignal: { prototype: infer Known } }
    ? Known
    : any;

  export type State = 'absent' | 'waiting' | 'running' | 'finished';

  export interface Entry {
    /** From 1. */
    readonly attempt: number;
    /** Aborted if the entry is cancelled or times out. What the processor then gives is ignored. */
    readonly signal: Signal;
  }

  export type Processor<Result, Item> = (
    key: string,
    item: Item,
    entry: Entry,
  ) => Result | PromiseLike<Result>;

  export interface Options {
    /** Most entries running at once. Default: 1. */
    limit?: number;
    /** Shares that queue's limit, and starts an entry only when no older queue under it can. */
    parent?: Queue<any, any>;
    /** Most entries waiting to start before `add` and `push` wait for room. */
    capacity?: number;
    /** Most outcomes remembered, by latest use. */
    maxResults?: number;
    /** Remembers no outcome. */
    forget?: boolean;
    /** Most starts in any `period`, which is a second by default. */
    rate?: number;
    period?: number;
    /** For one attempt, which then fails with ETIMEDOUT. */
    timeout?: number;
    retries?: number;
    /** Before the first retry, and doubled for each later one, up to `maxBackoff`. */
    backoff?: number;
    maxBackoff?: number;
    /** Gets the failures of entries that `push` began. Default: they are unhandled rejections. */
    onError?: (error: unknown, key: string) => void;
  }

  export interface WaitOptions {
    /** Ends this wait. The entry goes on. */
    signal?: Signal;
  }

  export interface AddOptions extends WaitOptions {
    /** Higher starts first. */
    priority?: number;
  }

  export interface Counts {
    waiting: number;
    running: number;
    remembered: number;
    limit: number;
  }

  /** A limited number of entries run at once, and each key runs only once. */
  export class Queue<Result = unknown, Item = undefined> {
    constructor(processor: Processor<Result, Item>, options?: Options);
    /**
     * Adds the key, or joins its entry or remembered outcome. A processor that waits here gives up
     * its slot meanwhile, and gets EDEADLK if it would wait for itself.
     */
    add(key: string, item?: Item, options?: AddOptions): Promise<Result>;
    /** Like `add`, but waits only for room. */
    push(key: string, item?: Item, options?: AddOptions): Promise<void>;
    /** Like `add`, but an absent key fails with ENOENT. */
    wait(key: string, options?: WaitOptions): Promise<Result>;
    /** Waits until nothing is waiting or running. */
    idle(options?: WaitOptions): Promise<void>;
    /** Forgets the key, so that adding it runs it anew. False if it is absent. */
    invalidate(key: string): boolean;
    /** Fails the key's waiters with ECANCELED. False unless it is waiting or running. */
    cancel(key: string): boolean;
    state(key: string): State;
    counts(): Counts;
    /** 0 pauses. */
    setLimit(limit: number): void;
    /** Fails waiting entries and later adds with ESHUTDOWN. Running entries go on. */
    stop(): void;
    /** Cancels every entry, and lets go of every outcome. */
    close(): void;
  }
}

declare module 'eddy:jobs' {
  export type Signal = import('eddy:queue').Signal;

  /** A Buffer, which is a Uint8Array to a program whose types lack it. */
  export type Bytes = typeof globalThis extends { Buffer: { alloc(size: number): infer Known } }
    ? Known
    : Uint8Array;

  /** At most 1 MiB. */
  export type Item = string | Uint8Array;

  export type State = 'waiting' | 'running' | 'done' | 'failed' | 'cancelled';

  /** Opens a SQLite path or a redis[s]:// URL. Default: $EDDY_STORE, or eddy-jobs.db. */
  export function open(
    location?: string,
    options?: {
      /** A missing SQLite file is ENOENT, and is not created. */
      mustExist?: boolean;
      /** How long a call waits for an absent Redis or a locked file. Default: 30 s. */
      patience?: number;
    },
  ): Promise<Store>;

  /** An open store does not keep the program running. */
  export interface Store {
    /** Default: the queue that `eddy jobs add` and `eddy jobs work` use. */
    queue(name?: string): Queue;
    /** The names of the queues, the one last added to first. */
    queues(): Promise<string[]>;
    /** Calls and workers that are under way go on. */
    close(): void;
  }

  /** How a job is tried. What a job leaves out is as its worker says. */
  export interface Policy {
    /** Further attempts after a failure. Default: none. */
    retries?: number;
    /** Before the first retry, and doubled for each later one, with jitter. Default: 1 s. */
    backoff?: number;
    /** For one attempt. Default: none. */
    timeout?: number;
  }

  export interface AddOptions extends Policy {
    /** If the queue has a job with this id, in any state, nothing is added. */
    id?: string;
    /** Higher runs first. */
    priority?: number;
    delay?: number;
  }

  export interface Spec extends AddOptions {
    item: Item;
  }

  /** One attempt at a job. */
  export interface Job {
    readonly number: number;
    readonly id: string | undefined;
    /** From 1. */
    readonly attempt: number;
    /** The item exactly, even if it is not UTF-8. Read it before the handler ends. */
    readonly bytes: Bytes;
    /** Under `--handler`, a row's cells: an array, an object by the header, or a line's JSON value. */
    readonly fields?: any;
    /** Aborted on a timeout, a cancellation, a lost lease, or the end of a stopping worker's grace. */
    readonly signal: Signal;
  }

  /**
   * A string or bytes that it returns are the job's output, and any other value becomes a line of
   * JSON. Throwing fails the attempt, for good if the error has `retry: false`.
   */
  export type Handler = (item: string, job: Job) => unknown;

  export interface WorkOptions extends Policy {
    /** Most jobs at once. Default: 1. */
    concurrency?: number;
    /** Ends once no job is waiting or running. */
    drain?: boolean;
    /** Stops the worker. Jobs that outlast `grace` (default: 30 s) are handed back at no cost. */
    signal?: Signal;
    grace?: number;
    /** How long its jobs stay its own without contact. Default: 15 s. */
    lease?: number;
    /** Bytes, past which a job fails. Default: 16 MiB. */
    maxOutput?: number;
    /** Gets what the worker rides out, such as an absent Redis. Default: a process warning. */
    onTrouble?: (error: Error) => void;
  }

  /** Each field narrows the choice. */
  export interface Filter {
    state?: State | State[];
    number?: number;
    id?: string;
    olderThan?: number;
  }

  export interface ReadOptions extends Filter {
    /** Passes no job before it has ended, and waits for it. */
    follow?: boolean;
    signal?: Signal;
  }

  export interface StoredJob {
    number: number;
    id: string | undefined;
    state: State;
    priority: number;
    /** That have ended. The fields after `item` are from the last of them. */
    attempts: number;
    addedAt: number;
    item: Bytes;
    duration: number;
    error: string | undefined;
    output: Bytes;
    log: Bytes;
  }

  /** They hold across all workers. 0 means none. */
  export interface Limits {
    concurrency: number;
    /** Most starts in each `period`, which is a second by default. */
    rate: number;
    period: number;
    /** Most done jobs to keep. */
    keep: number;
  }

  export interface WorkerStatus {
    host: string;
    pid: number;
    concurrency: number;
    running: number;
    finished: number;
    rate: number;
  }

  export interface Status extends Record<State, number> {
    /** Of those waiting. */
    delayed: number;
    paused: boolean;
    /** Jobs that end a second. */
    rate: number;
    eta: number | null;
    elapsed: number;
    bytes: number;
    limits: Limits;
    keepFailed: number;
    workers: WorkerStatus[];
  }

  export interface Queue {
    readonly name: string;
    /** Gives the job's number, once the job would survive the death of any process. */
    add(item: Item, options?: AddOptions): Promise<number>;
    /** `added` counts the jobs that were new. */
    addAll(
      items: Iterable<Item | Spec>,
      options?: Omit<AddOptions, 'id'>,
    ): Promise<{ added: number; numbers: number[] }>;
    /** Works until stopped or drained. Failed jobs are not its failure. */
    work(handler: Handler, options?: WorkOptions): Promise<void>;
    /** In the order they were added. */
    jobs(options?: ReadOptions): AsyncGenerator<StoredJob>;
    get(numberOrId: number | string): Promise<StoredJob | undefined>;
    status(): Promise<Status>;
    /** Waits until no job is waiting or running. */
    wait(options?: { signal?: Signal }): Promise<void>;
    /** Makes ended jobs wait again, by default the failed ones. Gives how many. */
    retry(filter?: Filter): Promise<number>;
    /** Cancels waiting and running jobs, on any machine. Gives how many. */
    cancel(filter?: Filter): Promise<number>;
    /** Deletes ended jobs. Gives how many. */
    clean(filter?: Filter): Promise<number>;
    pause(): Promise<void>;
    resume(): Promise<void>;
    /** Replaces all of them. */
    setLimits(limits: Partial<Limits>): Promise<void>;
    /** Most failed and cancelled jobs to keep. The default, 0, keeps them all. */
    setKeepFailed(count: number): Promise<void>;
  }
}

declare module 'eddy:inspect' {
  export interface Pool {
    /** Pieces of work that wait, run, or are on their way back. */
    inFlight: number;
    threads: number;
    /** Of the threads. */
    busy: number;
  }

  export interface Metrics {
    turns: number;
    /** Time since the loop began, outside and inside its wait in the kernel. */
    busy: number;
    idle: number;
    /** From 0 to 1. */
    busyShare: number;
    /** How late a timer would have run. All 0 without `sampleDelay()` or `--metrics`. */
    delay: { samples: number; p50: number; p90: number; p99: number; max: number };
    timers: number;
    /** Callbacks that wait to run, by phase or queue. Promise handlers are not counted. */
    ready: Record<string, number>;
    cpuPool: Pool;
    blockingPool: Pool;
  }

  /** Returns all that is open on this thread's loop, with the lines that made it. */
  export function dump(): string;
  export function metrics(): Metrics;
  /** Samples the loop's delay every 10 ms from now on. This keeps nothing alive. */
  export function sampleDelay(): void;
}
