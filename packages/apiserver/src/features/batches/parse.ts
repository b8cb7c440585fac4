import { type BatchedWriteHead, badRequest, isPlainObject, MAX_BATCH_WRITES, tooLarge } from '@coracle/api';

export interface Line {
  readonly head: BatchedWriteHead;
  readonly body: Buffer;
}

const [TAB, NEWLINE] = [0x09, 0x0a];
/** What HTTP itself would let through. */
const METHOD = /^[A-Z]{1,16}$/;
const PATH = /^\/[!-~]*$/;
const HEADER = /^[ -~]*$/;

/** A batch with one malformed line is refused whole, before any of its writes begins. The bodies are left unread. */
export function parseBatch(bytes: Buffer): Line[] {
  const lines: Line[] = [];
  for (let start = 0; start < bytes.length; ) {
    if (lines.length === MAX_BATCH_WRITES) throw tooLarge(`a batch holds at most ${MAX_BATCH_WRITES} writes`);
    const [tab, end] = [bytes.indexOf(TAB, start), bytes.indexOf(NEWLINE, start)];
    const head = tab >= 0 && tab < end ? parseHead(bytes.toString('utf8', start, tab)) : undefined;
    if (!head) {
      const form = '{"method":…,"path":…}, a tab, the body and a newline';
      throw badRequest(`line ${lines.length + 1} of the batch is not of the form ${form}`);
    }
    lines.push({ head, body: bytes.subarray(tab + 1, end) });
    start = end + 1;
  }
  if (lines.length === 0) throw badRequest('the batch holds no writes');
  return lines;
}

function parseHead(text: string): BatchedWriteHead | undefined {
  let head: unknown;
  try {
    head = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isPlainObject(head)) return undefined;
  const { method, path, accept, contentType, cause } = head;
  if (!matches(method, METHOD) || !matches(path, PATH)) return undefined;
  if (!isHeader(accept) || !isHeader(contentType) || !isHeader(cause)) return undefined;
  return { method, path, accept, contentType, cause };
}

const matches = (value: unknown, form: RegExp): value is string => typeof value === 'string' && form.test(value);
const isHeader = (value: unknown): value is string | undefined => value === undefined || matches(value, HEADER);
