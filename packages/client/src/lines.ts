const newline = 0x0a;

/** A watch event holds one object, and no API server stores one nearly this large. */
const longestLine = 64 * 2 ** 20;

/** The complete, non-empty lines of a stream. A last line that was cut short is dropped. */
export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let started: Buffer[] = [];
  let startedBytes = 0;
  for await (const chunk of chunks) {
    let from = 0;
    for (let end = chunk.indexOf(newline); end >= 0; end = chunk.indexOf(newline, from)) {
      const rest = chunk.subarray(from, end);
      const line = (startedBytes > 0 ? Buffer.concat([...started, rest]) : rest).toString();
      [started, startedBytes, from] = [[], 0, end + 1];
      if (line) yield line;
    }
    if (from < chunk.length) started.push(chunk.subarray(from));
    startedBytes += chunk.length - from;
    if (startedBytes > longestLine) throw new Error(`the server sent a line of more than ${longestLine} bytes`);
  }
}
