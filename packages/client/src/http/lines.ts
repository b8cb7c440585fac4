const NEWLINE = 0x0a;

/** A watch event holds one object, and no API server stores one nearly this large. */
const MAX_LINE_BYTES = 64 * 2 ** 20;

/** The complete, non-empty lines of a stream, as many at a time as have come. A line that was cut short is dropped. */
export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  let started: Buffer[] = [];
  let startedBytes = 0;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      const whole = startedBytes > 0 ? Buffer.concat([...started, chunk.subarray(0, end)]) : chunk.subarray(0, end);
      [started, startedBytes] = [[], 0];
      yield whole.toString().split('\n').filter(Boolean);
    }
    if (end < chunk.length) started.push(chunk.subarray(end));
    startedBytes += chunk.length - end;
    if (startedBytes > MAX_LINE_BYTES) throw new Error(`the server sent a line of more than ${MAX_LINE_BYTES} bytes`);
  }
}
