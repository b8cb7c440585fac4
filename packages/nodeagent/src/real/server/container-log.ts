import { watch } from 'node:fs';
import { type FileHandle, open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';

export interface LogOptions {
  tailLines?: number;
  /** Milliseconds since the epoch. */
  since?: number;
  timestamps?: boolean;
  limitBytes?: number;
  /** Keep reading until the container stops or the signal aborts. */
  follow?: { isRunning(): Promise<boolean>; signal: AbortSignal };
}

const CHUNK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;
/** An exit changes no file, so a follower also looks up from the file this often. */
const EXIT_CHECK_MS = 500;

/** What a container printed, from the runtime's log file. It stays bytes: a record may end inside a character. */
export async function* readLog(path: string, options: LogOptions): AsyncGenerator<Buffer> {
  const render = recordRenderer(options);
  let remaining = options.limitBytes ?? Number.POSITIVE_INFINITY;
  let unfinished: Buffer = Buffer.alloc(0);
  for await (const chunk of readChunks(path, options)) {
    const bytes = Buffer.concat([unfinished, chunk]);
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    unfinished = bytes.subarray(end);
    // Latin-1 maps bytes to characters one to one, so nothing is altered on the way through.
    const records = bytes.toString('latin1', 0, end).split('\n');
    const output = Buffer.from(records.map(render).join(''), 'latin1');
    if (output.length > 0) yield output.subarray(0, remaining);
    remaining -= output.length;
    if (remaining <= 0) return;
  }
}

/** The end of a log as text: at most `lines` lines and `maxBytes` bytes. */
export async function tailLog(path: string, lines: number, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of readLog(path, { tailLines: lines })) chunks.push(chunk);
  return Buffer.concat(chunks).subarray(-maxBytes).toString();
}

/** `<time> stdout|stderr F|P <text>`: a long line is several partial records and then a full one. */
const RECORD_PATTERN = /^(\S+) std(?:out|err) ([FP])\S* (.*)$/s;

function recordRenderer({ since, timestamps }: LogOptions): (record: string) => string {
  let startsLine = true;
  return (record) => {
    const [, time, tag, text] = RECORD_PATTERN.exec(record) ?? [];
    if (time === undefined || (since !== undefined && Date.parse(time) < since)) return '';
    const prefix = timestamps && startsLine ? `${fixedWidthTime(time)} ` : '';
    startsLine = tag === 'F';
    return `${prefix}${text}${startsLine ? '\n' : ''}`;
  };
}

/** The runtime drops trailing zeros, which would keep lines from sorting by time. */
function fixedWidthTime(time: string): string {
  return time.replace(/(?:\.(\d+))?(Z|[+-]\d\d:\d\d)$/, (_, digits = '', zone) => `.${digits.padEnd(9, '0')}${zone}`);
}

async function* readChunks(path: string, { tailLines, follow }: LogOptions): AsyncGenerator<Buffer> {
  let file = await open(path);
  const changes = follow && watchFolder(dirname(path), follow.signal);
  try {
    const start = tailLines === undefined ? 0 : await startOfLastLines(file, tailLines);
    let position = yield* readToEnd(file, start);
    let running = true;
    while (follow && running && !follow.signal.aborted) {
      // Both are asked before reading, so that the last words before an exit or a rotation are not lost.
      running = await follow.isRunning();
      const rotated = await wasRotated(path, file);
      position = yield* readToEnd(file, position);
      if (rotated) {
        await file.close();
        file = await open(path);
        position = yield* readToEnd(file, 0);
      }
      if (running) await changes?.next();
    }
  } finally {
    changes?.close();
    await file.close();
  }
}

async function* readToEnd(file: FileHandle, start: number): AsyncGenerator<Buffer, number> {
  for (let position = start; ; ) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(CHUNK_BYTES), 0, CHUNK_BYTES, position);
    if (bytesRead === 0) return position;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

async function startOfLastLines(file: FileHandle, lines: number): Promise<number> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let found = 0;
  for (let end = (await file.stat()).size; end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const { bytesRead } = await file.read(buffer, 0, end - start, start);
    for (let index = bytesRead - 1; index >= 0; index--) {
      if (buffer[index] === NEWLINE && found++ === lines) return start + index + 1;
    }
  }
  return 0;
}

/** Between the rename and the runtime's reopening there is no file at the path, and the old one still grows. */
async function wasRotated(path: string, file: FileHandle): Promise<boolean> {
  const current = await stat(path).catch(() => undefined);
  return current !== undefined && current.ino !== (await file.stat()).ino;
}

function watchFolder(folder: string, signal: AbortSignal): { next(): Promise<void>; close(): void } {
  let changed = false;
  let wake = () => {};
  const notice = () => {
    changed = true;
    wake();
  };
  const watcher = watch(folder, { signal }, notice).on('error', notice).on('close', notice);
  const timer = setInterval(notice, EXIT_CHECK_MS);
  return {
    async next() {
      if (!changed) await new Promise<void>((resolve) => (wake = resolve));
      changed = false;
    },
    close() {
      clearInterval(timer);
      watcher.close();
    },
  };
}
