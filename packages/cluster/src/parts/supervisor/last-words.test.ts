import { expect, test } from 'vitest';
import { readLastWords } from './last-words.ts';

test.for([
  {
    from: 'etcd',
    log: [JSON.stringify({ level: 'fatal', stacktrace: 'x'.repeat(900), msg: 'failed to listen', error: 'no port' })],
    cause: 'failed to listen: no port',
  },
  {
    from: 'a component',
    log: [JSON.stringify({ level: 'fatal', err: { message: 'no key' }, msg: 'no key' })],
    cause: 'no key',
  },
  {
    from: 'containerd',
    log: ['time="2025-01-01T00:00:00Z" level=fatal msg="failed to load" error="plugin \\"cri\\" is broken"'],
    cause: 'failed to load: plugin "cri" is broken',
  },
  {
    from: 'a panic',
    log: ['panic: bad page', 'goroutine 1 [running]:', 'main.main()', '\t/src/main.go:1'],
    cause: 'panic: bad page',
  },
  {
    from: 'a wrong flag',
    log: ['flag provided but not defined: -x', 'Usage:', '  etcd [flags]'],
    cause: 'flag provided but not defined: -x',
  },
  { from: 'silence', log: [], cause: undefined },
])('the cause is found in the log of $from', ({ log, cause }) => {
  expect(readLastWords(log).cause).toBe(cause);
});
