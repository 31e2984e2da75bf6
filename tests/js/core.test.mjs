import { compareScripts } from './harness.mjs';

compareScripts('core');
