import { compareScripts } from './harness.mjs';

for (const area of ['fs', 'stream', 'readline', 'child-process', 'worker']) compareScripts(area);
