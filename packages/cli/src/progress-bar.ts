import { printable } from './terminal.ts';

const WIDTH = 20;

export interface ProgressBar {
  /** A total of 0 is not known yet. */
  show(done: number, total: number, text: string): void;
  clear(): void;
}

/** One line on standard error that is drawn over and over. Where that is no terminal, each state gets its own line. */
export function progressBar(stream: NodeJS.WriteStream = process.stderr): ProgressBar {
  const canRedraw = stream.isTTY && process.env.TERM !== 'dumb';
  const clear = () => void (canRedraw && stream.write('\r\x1b[K'));
  return {
    clear,
    show(done, total, text) {
      const filled = total > 0 ? Math.round((WIDTH * done) / total) : 0;
      const bar = `[${'#'.repeat(filled).padEnd(WIDTH, '.')}] ${total > 0 ? `${done}/${total} ` : ''}`;
      const line = bar + printable(text);
      clear();
      stream.write(canRedraw ? line.slice(0, (stream.columns || 80) - 1) : `${line}\n`);
    },
  };
}
