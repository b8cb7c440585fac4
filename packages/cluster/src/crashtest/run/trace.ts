export interface TraceEntry {
  /** Since the start of the run. */
  ms: number;
  /** The test takes the steps and causes the faults. */
  by: 'test' | 'fault' | 'operator';
  text: string;
}

const MAX_ENTRIES = 200;
const MAX_OUTPUT_LENGTH = 8000;
const OUTPUT_LINES = 20;

/** What happened in one run, and the last that the operator printed. */
export class Trace {
  readonly #began = performance.now();
  readonly #entries: TraceEntry[] = [];
  #leftOut = 0;
  #output = '';

  /** Of a very long run, the middle is left out. A fault never is. */
  add(by: TraceEntry['by'], text: string): void {
    this.#entries.push({ ms: Math.round(performance.now() - this.#began), by, text });
    if (this.#entries.length <= MAX_ENTRIES) return;
    const oldest = this.#entries.findIndex((entry, index) => index >= MAX_ENTRIES / 2 && entry.by === 'operator');
    this.#entries.splice(oldest, 1);
    this.#leftOut++;
  }

  addOutput(text: string): void {
    this.#output = (this.#output + text).slice(-MAX_OUTPUT_LENGTH);
  }

  get entries(): TraceEntry[] {
    const last = this.#entries[MAX_ENTRIES / 2 - 1];
    if (this.#leftOut === 0 || !last) return [...this.#entries];
    const gap: TraceEntry = { ms: last.ms, by: 'operator', text: `… ${this.#leftOut} more writes …` };
    return this.#entries.toSpliced(MAX_ENTRIES / 2, 0, gap);
  }

  get output(): string[] {
    return this.#output.split('\n').filter(Boolean).slice(-OUTPUT_LINES);
  }
}
