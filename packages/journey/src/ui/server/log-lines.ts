import type { LogLine } from '../protocol.ts';

export const MAX_LINE_LENGTH = 4000;
const STAMP_LENGTH = '2006-01-02T15:04:05.999999999+07:00 '.length;

/** The lines of a log with timestamps, as many at a time as have come. However long a line is, little of it is held. */
export async function* readLogLines(chunks: AsyncIterable<string> | Iterable<string>): AsyncGenerator<LogLine[]> {
  let head = '';
  let length = 0;
  function take(part: string): void {
    head += part.slice(0, STAMP_LENGTH + MAX_LINE_LENGTH - head.length);
    length += part.length;
  }
  function finish(): LogLine {
    const [stamp = '', time = ''] = /^(\d{4}-\d\d-\d\dT\S+) /.exec(head) ?? [];
    const text = head.slice(stamp.length, stamp.length + MAX_LINE_LENGTH);
    const cut = length - stamp.length - text.length;
    [head, length] = ['', 0];
    return cut > 0 ? { time, text, cut } : { time, text };
  }
  for await (const chunk of chunks) {
    const parts = chunk.split('\n');
    const rest = parts.pop() ?? '';
    yield parts.map((part) => {
      take(part);
      return finish();
    });
    take(rest);
  }
  if (length > 0) yield [finish()];
}
