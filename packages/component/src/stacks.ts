// A process runs as a bundle with a source map beside it. Node's --enable-source-maps would hold that map in memory
// from the start, so it is read only when a stack is about to be shown.
import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { memoize } from '@coracle/api';

const MAX_POSITION_LENGTH = 1024;

/** Gives each frame that lies in a bundle its place in the source, such as `packages/client/src/rest/client.ts:12:3`. */
export function withSourceLines(stack: string): string {
  return stack.replace(
    /^( {4}at (?:[^/\n]* )?\(?)(\/.*\.cjs:\d+:\d+)/gm,
    (_, call, position) => call + sourceOf(position),
  );
}

const sourceOf = memoize((position) => {
  const [, bundle = '', line, column] = /^(.*):(\d+):(\d+)$/.exec(position) ?? [];
  const entry = sourceMapOf(bundle)?.findEntry(Number(line) - 1, Number(column) - 1);
  if (!entry || !('originalSource' in entry)) return position;
  return `${entry.originalSource.replace(/^(\.\.\/)+/, '')}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
}, MAX_POSITION_LENGTH);

/** Held weakly, so that its megabytes go with the next garbage collection. */
let recent: { bundle: string; map: WeakRef<SourceMap> } | undefined;

function sourceMapOf(bundle: string): SourceMap | undefined {
  try {
    const map =
      (recent?.bundle === bundle && recent.map.deref()) ||
      new SourceMap(JSON.parse(readFileSync(`${bundle}.map`, 'utf8')));
    recent = { bundle, map: new WeakRef(map) };
    return map;
  } catch {
    // Without its map, a frame is still worth showing.
    return undefined;
  }
}
