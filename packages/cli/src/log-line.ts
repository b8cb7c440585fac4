import { isPlainObject } from '@coracle/api';
import { type Color, paint, printable } from './terminal.ts';

const PINO_LEVELS: Record<string, string> = {
  10: 'trace',
  20: 'debug',
  30: 'info',
  40: 'warn',
  50: 'error',
  60: 'fatal',
};
const LEVEL_COLORS: Record<string, Color> = { info: 'cyan', warn: 'yellow', error: 'red', fatal: 'red', panic: 'red' };

function parseRecord(line: string): Record<string, unknown> | undefined {
  try {
    const record: unknown = JSON.parse(line);
    return isPlainObject(record) && 'level' in record ? record : undefined;
  } catch {
    return undefined;
  }
}

function formatField([key, value]: [string, unknown]): string {
  const shown = isPlainObject(value) && typeof value.message === 'string' ? value.message : value;
  return `${key}=${typeof shown === 'string' && /^[^\s"]+$/.test(shown) ? shown : JSON.stringify(shown)}`;
}

/** A JSON line of pino's or etcd's as `TIME LEVEL message key=value`. Any other line stays as it is. */
export function formatLogLine(line: string): string {
  const record = parseRecord(line);
  if (!record) return printable(line);
  const { level, time, ts, msg = '', name: _name, pid: _pid, hostname: _hostname, caller: _caller, ...fields } = record;
  const levelName = printable(PINO_LEVELS[String(level)] ?? String(level));
  const when = time ?? ts;
  const clock = new Date(typeof when === 'number' ? when : String(when)).toTimeString().slice(0, 8);
  return [
    paint('dim', clock),
    paint(LEVEL_COLORS[levelName] ?? 'dim', levelName.toUpperCase().padEnd(5)),
    printable([msg, ...Object.entries(fields).map(formatField)].filter(Boolean).join(' ')),
  ].join(' ');
}
