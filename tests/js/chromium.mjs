import { temporaryFolder } from './harness.mjs';

export const CHROMIUM = process.env.EDDY_CHROMIUM ?? 'chromium';

/** For a headless browser with a new profile, which reaches nothing but loopback. */
export const chromiumFlags = () => [
  ...['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync'],
  ...['--no-proxy-server', '--disable-background-networking', '--disable-component-update'],
  ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  `--user-data-dir=${temporaryFolder()}`,
];
