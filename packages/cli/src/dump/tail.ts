import { createReadStream, statSync } from 'node:fs';

export const MAX_LOG_BYTES = 5e6;

/** A log that was cut may begin in the middle of a credential, where nothing marks it as one. */
export function fromWholeLine(text: string): string {
  return `[earlier lines are left out]\n${text.slice(text.indexOf('\n') + 1 || text.length)}`;
}

/** The end of a log, which may come in several parts. */
export async function tailOf(parts: AsyncIterable<Buffer>, { isCut = false } = {}): Promise<string> {
  const kept: Buffer[] = [];
  let [bytes, total] = [0, 0];
  for await (const part of parts) {
    kept.push(part);
    bytes += part.length;
    total += part.length;
    while (bytes - (kept[0]?.length ?? 0) >= MAX_LOG_BYTES) bytes -= kept.shift()?.length ?? 0;
  }
  const text = Buffer.concat(kept).subarray(-MAX_LOG_BYTES).toString();
  return isCut || total > MAX_LOG_BYTES ? fromWholeLine(text) : text;
}

/** The end of a log that was rotated into these files, oldest first. Those that are missing count as empty. */
export function tailOfFiles(paths: readonly string[]): Promise<string> {
  const files = paths.map((path) => ({ path, size: statSync(path, { throwIfNoEntry: false })?.size ?? 0 }));
  const surplus = files.reduce((sum, { size }) => sum + size, 0) - MAX_LOG_BYTES;
  async function* read() {
    let skip = Math.max(0, surplus);
    for (const { path, size } of files) {
      if (size > skip) yield* createReadStream(path, { start: skip, end: size - 1 });
      skip = Math.max(0, skip - size);
    }
  }
  return tailOf(read(), { isCut: surplus > 0 });
}
