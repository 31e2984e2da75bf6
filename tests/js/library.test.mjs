import { compareScripts } from './harness.mjs';

compareScripts('library');
