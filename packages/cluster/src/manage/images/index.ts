export { listImages, pruneImages, removeImages } from './stored.ts';
export { followLoad } from './users.ts';
