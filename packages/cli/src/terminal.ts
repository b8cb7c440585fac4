const COLOR_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Color = keyof typeof COLOR_CODES;

/** Colours text for a terminal, unless NO_COLOR is set. */
export function paint(color: Color, text: string, stream: { isTTY?: boolean } = process.stdout): string {
  const isWanted = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return isWanted ? `\x1b[${COLOR_CODES[color]}m${text}\x1b[0m` : text;
}

/** Text from a cluster or a file, with the control characters that could drive the terminal made visible. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export const say = (text: string): void => console.log(printable(text));

export function printWarning(text: string): void {
  console.error(`${paint('yellow', 'warning:', process.stderr)} ${printable(text)}`);
}

/** Aligned columns. Only the last may be painted, since escape codes would count toward a width. */
export function table(rows: readonly (readonly string[])[]): string {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number, row: readonly string[]) =>
    column === row.length - 1 ? cell : cell.padEnd(width(column));
  return rows.map((row) => row.map(pad).join('   ')).join('\n');
}

/** Aborts at the first Ctrl-C or SIGTERM, so that a command can clean up. A second one ends the process. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => controller.abort(new Error('Interrupted.')));
  return controller.signal;
}

/** Lets the command go on to its end if it loses its terminal. */
export function outliveTerminal(): void {
  process.on('SIGHUP', () => {});
  process.stderr.on('error', () => {});
}

/** The user, as the caller of a command that changes a cluster. */
export function terminalCaller(): { signal: AbortSignal; notify(message: string): void } {
  outliveTerminal();
  return { signal: interruption(), notify: (message) => console.error(printable(message)) };
}
