// Ordinary code that must take linear time. What the engine's mends cure is in mends/.
import { compareScripts } from './harness.mjs';

compareScripts('growth');
