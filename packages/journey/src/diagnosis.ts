/** The journey of a change, from the request to traffic. */
export const STEPS = [
  'authentication',
  'authorization',
  'admission',
  'validation',
  'storage',
  'controllers',
  'scheduling',
  'image',
  'container',
  'readiness',
  'traffic',
] as const;

export type Step = (typeof STEPS)[number];

/** Rows of text. With `columns` they are a table; without, each is one line. */
export interface Evidence {
  title: string;
  columns?: string[];
  rows: string[][];
}

export interface Finding {
  step: Step;
  /** There is evidence of a fault, and not only of work in progress. */
  isStuck: boolean;
  /** The fault cannot pass by itself, as a crash or a missing Secret may. It counts only with `isStuck`. */
  isFinal?: boolean;
  /** For what is tried again and again: when it last failed, in milliseconds since the epoch. It may be mended since. */
  failedAt?: number;
  /** There is evidence neither of a fault nor of health. */
  isUnknown?: boolean;
  /** Findings with the same cause are one problem, whichever objects they are about. */
  cause?: { summary: string; isClusterWide?: boolean };
  reason: string;
  message: string;
  evidence?: Evidence[];
  /** Shell commands that would fix it or show more. */
  commands?: string[];
  /** The pods that it holds for. The evidence is the first one's. */
  pods?: string[];
  /** Whose log would show more. */
  log?: { pod: string; container: string; previous: boolean };
}

export interface StepState {
  step: Step;
  state: 'passed' | 'waiting' | 'stuck' | 'unreached' | 'skipped';
  detail?: string;
}

export interface Diagnosis {
  /** `deployment/web`. */
  subject: string;
  namespace: string;
  healthy: boolean;
  stuck: boolean;
  /** It is not healthy, but not known to be stuck or on its way either. */
  unknown?: boolean;
  /** The first that has not passed. */
  step: Step | null;
  reason: string;
  message: string;
  steps: StepState[];
  findings: Finding[];
  notes: string[];
  /** What could not be looked at, and why. */
  unseen: string[];
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** A command that is safe to paste, whatever its words hold. */
export function command(...words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}

export const kubectl = (namespace: string | undefined, ...words: string[]): string =>
  command('kubectl', ...(namespace ? ['-n', namespace] : []), ...words);

export const lines = (title: string, texts: readonly string[]): Evidence[] =>
  texts.length > 0 ? [{ title, rows: texts.map((text) => [text]) }] : [];
