import { type DestinationStream, pino } from 'pino';

/**
 * Standard error, written at once. A line that cannot be written, as on a full disk, is dropped: there is nowhere to
 * report that, and it is no reason to stop working.
 */
export function logOutput(): DestinationStream {
  // pino's stream keeps every line after one that failed, without bound, so a failed stream is replaced.
  const open = (): DestinationStream =>
    pino.destination({ fd: 2, sync: true }).on('error', () => {
      stream = open();
    });
  let stream = open();
  return { write: (line) => stream.write(line) };
}
