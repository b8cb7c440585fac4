let last: { readonly pieces: readonly Buffer[]; readonly chunk: Buffer } | undefined;

function forget(): void {
  last = undefined;
}

/**
 * Like `Buffer.concat`, but the result must not be changed. Watchers of the same objects wake one after another with
 * the very same pieces, and so get one chunk between them in place of a copy each.
 */
export function sharedChunk(pieces: readonly Buffer[], bytes: number): Buffer {
  if (last?.pieces.length === pieces.length && last.pieces.every((piece, index) => piece === pieces[index]))
    return last.chunk;
  // A tick comes once no promise has anything left to run.
  if (!last) process.nextTick(forget);
  last = { pieces, chunk: Buffer.concat(pieces, bytes) };
  return last.chunk;
}
