// Follows one container's log, across its restarts and the API server's.
import { ApiError, isPodTerminal, messageOf, Pods } from '@coracle/api';
import { type Client, childAbort, objectPath, pause } from '@coracle/client';
import { type LogLine, type LogUpdate, MAX_LOG_LINES } from '../protocol.ts';
import { readLogLines } from './log-lines.ts';
import { mayI } from './mirror.ts';

export interface LogChoice {
  namespace: string;
  pod: string;
  container: string | undefined;
  previous: boolean;
}

const BATCH_MS = 200;
const RETRY_MS = 1500;
const REVIEW_MS = 2000;
/** A container can write faster than anyone reads, and a pause after each chunk bounds what that costs. */
const CHUNK_PAUSE_MS = 5;

const FORBIDDEN = 'You may not read this log.';

export async function followLog(
  client: Client,
  choice: LogChoice,
  send: (update: LogUpdate) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  let pending: LogUpdate | undefined;
  let note: string | undefined;
  let last: LogLine | undefined;
  let isFirst = true;
  function add(lines: LogLine[], latestNote?: string): void {
    if (!isFirst && lines.length === 0 && note === latestNote) return;
    const isWhole = isFirst || pending?.isWhole === true;
    pending = { isWhole, lines: [...(pending?.lines ?? []), ...lines].slice(-MAX_LOG_LINES), note: latestNote };
    [isFirst, note, last] = [false, latestNote, lines.findLast(({ time }) => time) ?? last];
  }

  async function read(): Promise<void> {
    while (!signal.aborted) {
      add([], await readOnce(client, choice, last?.time, add, signal).catch(explain));
      // The previous run is read once, since a restart would make it another.
      if (choice.previous && last) return;
      await pause(RETRY_MS, signal);
    }
  }
  void read();
  while (!signal.aborted) {
    const update = pending;
    pending = undefined;
    if (update) await send(update);
    await pause(isFirst ? BATCH_MS / 10 : BATCH_MS, signal);
  }
}

const explain = (error: unknown) =>
  error instanceof ApiError && error.code === 404 ? 'The pod is gone.' : `No log for now: ${messageOf(error)}`;

/** Reads what was written after the time `after`, until the log ends. Resolves to why it has. */
async function readOnce(
  client: Client,
  { namespace, pod: name, container, previous }: LogChoice,
  after: string | undefined,
  add: (lines: LogLine[]) => void,
  signal: AbortSignal,
): Promise<string> {
  const isAllowed = () => mayI(client, 'get', Pods, { namespace, name, subresource: 'log' });
  if (!(await isAllowed())) return FORBIDDEN;
  let reviewedAt = performance.now();
  const attempt = childAbort(signal);
  try {
    const sinceTime = after?.replace(/\.\d+/, '');
    const query = { container, previous, follow: !previous, timestamps: true, tailLines: MAX_LOG_LINES, sinceTime };
    const path = objectPath(Pods, { namespace, name }, 'log');
    const body = await client.stream(path, { query, accept: '*/*', signal: attempt.signal });
    // An ended log is opened again and again, and its note must not flicker.
    if (!after) add([]);
    for await (const lines of readLogLines(body.setEncoding('utf8'))) {
      // The stream outlives the right to it.
      if (performance.now() - reviewedAt > REVIEW_MS) {
        if (!(await isAllowed())) return FORBIDDEN;
        reviewedAt = performance.now();
      }
      const fresh = after ? lines.filter(({ time }) => time > after) : lines;
      if (fresh.length > 0) add(fresh);
      await pause(CHUNK_PAUSE_MS);
    }
  } finally {
    attempt.abort();
  }
  if (previous) return 'That was the previous run.';
  const pod = await client.get(Pods, { namespace, name });
  return isPodTerminal(pod) ? 'The pod has ended.' : 'The log has ended. It goes on if the container starts again.';
}
