export { restoreSnapshot } from './restore.ts';
export { saveSnapshot } from './save.ts';
