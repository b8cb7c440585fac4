import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const MAX_COMPLAINT_BYTES = 64 * 2 ** 10;

export interface ProgramOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** Becomes the program's file descriptor 3. */
  descriptor?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface ProgramResult {
  output: string;
  /** Unless it exited with 0: what it said on standard error, or else how it ended. */
  failure?: string;
}

/** Runs a program to its end. No shell sees the arguments. It rejects only if it cannot start, or `signal` aborts. */
export async function execute(
  program: string,
  args: readonly string[],
  options: ProgramOptions = {},
): Promise<ProgramResult> {
  const { input, env, descriptor = 'ignore', timeoutMs, signal } = options;
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'pipe', descriptor], env, signal });
  // A program that exits without reading its input is judged by its exit code, not by the broken pipe.
  child.stdin?.on('error', () => {}).end(input);
  const output = collect(child.stdout, MAX_OUTPUT_BYTES);
  const complaint = collect(child.stderr, MAX_COMPLAINT_BYTES);
  const timer = timeoutMs === undefined ? undefined : setTimeout(() => child.kill(), timeoutMs);
  const [code, killedBy] = await once(child, 'close').finally(() => clearTimeout(timer));
  if (code !== 0)
    return { output: output.text(), failure: complaint.text().trim() || `it ended with ${killedBy ?? code}` };
  return { output: output.text(), failure: output.isCut() ? 'it printed more than 64 MiB' : undefined };
}

/** Reads the stream to its end, so that the program is never held up, and keeps the start. */
function collect(stream: Readable | null, maxBytes: number) {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on('data', (chunk: Buffer) => {
    if (bytes < maxBytes) chunks.push(chunk);
    bytes += chunk.length;
  });
  return { text: () => Buffer.concat(chunks).toString(), isCut: () => bytes > maxBytes };
}
