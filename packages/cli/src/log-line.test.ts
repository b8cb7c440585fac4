import { expect, test } from 'vitest';
import { formatLogLine } from './log-line.ts';

test("pino's and etcd's lines read alike", () => {
  const pino = {
    level: 40,
    time: 0,
    name: 'scheduler',
    msg: 'cannot bind',
    pod: 'a/b',
    err: { message: 'it is gone' },
  };
  expect(formatLogLine(JSON.stringify(pino))).toMatch(/^\d\d:\d\d:\d\d WARN {2}cannot bind pod=a\/b err="it is gone"$/);
  const etcd = { level: 'error', ts: '2025-01-01T10:00:00Z', caller: 'a.go:1', msg: 'slow', took: 3 };
  expect(formatLogLine(JSON.stringify(etcd))).toMatch(/^\d\d:\d\d:\d\d ERROR slow took=3$/);
});

test('escape codes in a log cannot drive the terminal', () => {
  expect(formatLogLine('plain \x1b[2J')).toBe('plain \\x1b[2J');
  expect(formatLogLine(JSON.stringify({ level: 30, time: 0, msg: '\x1b[2J' }))).not.toContain('\x1b');
});
