export { join, renew } from './join.ts';
export { createJoinToken } from './token.ts';
