// A process runs as a bundle with a source map beside it. Node's --enable-source-maps would hold that map in memory
// from the start, so it is read only when a stack is about to be shown.
import { readFileSync } from 'node:fs';
import { memoize } from '@coracle/api';
import { findSource } from './source-map.ts';

const MAX_POSITION_LENGTH = 1024;

/** Gives each frame that lies in a bundle its place in the source, such as `packages/client/src/rest/client.ts:12:3`. */
export function withSourceLines(stack: string): string {
  return stack.replace(
    /^( {4}at (?:[^/\n]* )?\(?)(\/.*\.cjs:\d+:\d+)/gm,
    (_, call, position) => call + sourceOf(position),
  );
}

const sourceOf = memoize((position) => {
  const [, bundle, line, column] = /^(.*):(\d+):(\d+)$/.exec(position) ?? [];
  try {
    const map = JSON.parse(readFileSync(`${bundle}.map`, 'utf8'));
    return findSource(map, Number(line), Number(column))?.replace(/^(\.\.\/)+/, '') ?? position;
  } catch {
    // Without its map, a frame is still worth showing.
    return position;
  }
}, MAX_POSITION_LENGTH);
