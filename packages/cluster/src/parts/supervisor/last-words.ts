// Turns the end of a process's log into a cause that a person can read, and a cure where one is known.
import { isPlainObject } from '@coracle/api';

function jsonFields(line: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isPlainObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function logfmtFields(line: string): Record<string, unknown> | undefined {
  if (!line.startsWith('time=')) return undefined;
  const pairs = [...line.matchAll(/(\w+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))/g)];
  return Object.fromEntries(pairs.map(([, key, quoted, bare]) => [key, quoted?.replace(/\\(["\\])/g, '$1') ?? bare]));
}

/** etcd and Coracle's components log JSON, and containerd logs `key="value"` pairs. */
export function inPlainWords(line: string): string {
  const fields = jsonFields(line) ?? logfmtFields(line);
  const error = fields?.error ?? fields?.err;
  const parts = [fields?.msg ?? fields?.message, isPlainObject(error) ? error.message : error];
  const words = [...new Set(parts)].filter((part) => typeof part === 'string' && part !== '').join(': ') || line;
  return words.replace(/\s+/g, ' ').trim();
}

const isStackFrame = (line: string) => /^(\s+(\/|at )|goroutine |created by |\S+\(.*\)$|Node\.js v)/.test(line);
const isFatal = (line: string) =>
  /^(panic:|fatal error:|flag provided|invalid (boolean )?value|\w*error:)|level"?[=:]"?(fatal|panic)| C \| /i.test(
    line,
  );

const CURES = [
  {
    sign: /flag provided but not defined|invalid (boolean )?value|unknown option|^error: (--|CORACLE_)/,
    cure: 'Correct the --flag or the variable that sets it.',
  },
  { sign: /address already in use|EADDRINUSE/, cure: 'Stop what listens there, or try again for another port.' },
  { sign: /permission denied|operation not permitted|EACCES|EPERM/i, cure: 'Try it with sudo.' },
  { sign: /too many open files|EMFILE/i, cure: 'Raise `ulimit -n` and the sysctl fs.inotify.max_user_instances.' },
  { sign: /out of memory|cannot allocate memory/i, cure: 'Free some memory.' },
  { sign: /GLIBC_|shared libraries|exec format error/i, cure: 'Install a build that is made for this system.' },
];

export interface LastWords {
  /** Undefined if it logged nothing. */
  cause: string | undefined;
  cure: string | undefined;
  ending: string[];
}

/** The cause is not always last: Go follows a panic with pages of stack, and a wrong flag with pages of help. */
export function readLastWords(log: readonly string[]): LastWords {
  const lines = log.filter((line) => line.trim() !== '' && !isStackFrame(line));
  const fatal = lines.findLastIndex(isFatal);
  const ending = (fatal < 0 ? lines : lines.slice(0, fatal + 1)).slice(-5).map(inPlainWords);
  const cause = ending.at(-1);
  return { cause, cure: CURES.find(({ sign }) => sign.test(cause ?? ''))?.cure, ending };
}
