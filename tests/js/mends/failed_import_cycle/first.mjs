import './second.mjs';
import './absent.mjs';

export const first = 1;
