import TinyQueue from 'tinyqueue';

interface Waiting<T> {
  readonly item: T;
  readonly arrival: number;
}

/** The items of one workload that have one priority, the oldest first. */
interface Lane<T> {
  readonly key: string;
  readonly workload: string;
  readonly priority: number;
  readonly items: TinyQueue<Waiting<T>>;
  /** When it last went to the back of the line. */
  since: number;
}

/** Hands out items by priority. Among equals the workloads take turns, so none waits for all of another's. */
export class FairLine<T> {
  readonly #lanes = new Map<string, Lane<T>>();
  readonly #line = new TinyQueue<Lane<T>>([], (a, b) => b.priority - a.priority || a.since - b.since);
  /** By workload: its lanes that came to the front during the pause. */
  readonly #paused = new Map<string, Lane<T>[]>();
  #clock = 0;

  push(item: T, workload: string, priority: number): void {
    const key = `${priority} ${workload}`;
    let lane = this.#lanes.get(key);
    if (!lane) {
      lane = {
        key,
        workload,
        priority,
        items: new TinyQueue<Waiting<T>>([], (a, b) => a.arrival - b.arrival),
        since: 0,
      };
      this.#lanes.set(key, lane);
      this.#toBack(lane);
    }
    lane.items.push({ item, arrival: this.#clock++ });
  }

  pop(): T | undefined {
    for (let lane = this.#line.pop(); lane; lane = this.#line.pop()) {
      if (this.#paused.get(lane.workload)?.push(lane)) continue;
      const first = lane.items.pop();
      if (lane.items.length > 0) this.#toBack(lane);
      else this.#lanes.delete(lane.key);
      return first?.item;
    }
    return undefined;
  }

  /** Passes over a workload until the function that this returns is called. */
  pause(workload: string): () => void {
    this.#paused.set(workload, this.#paused.get(workload) ?? []);
    return () => {
      for (const lane of this.#paused.get(workload) ?? []) this.#toBack(lane);
      this.#paused.delete(workload);
    };
  }

  #toBack(lane: Lane<T>): void {
    lane.since = this.#clock++;
    this.#line.push(lane);
  }
}
