// prom-client checks and hashes its labels at every observation, and each request makes ten.
// This keeps plain totals instead, and gives them to its registry when it is scraped.
import { type Metric, register } from 'prom-client';

export const SECONDS = [0.0005, 0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

interface Series {
  /** For each bound, the observations above the one before it. */
  readonly counts: number[];
  count: number;
  sum: number;
}

/** A histogram of durations, with one label. */
export class Durations {
  readonly #series = new Map<string, Series>();

  constructor(name: string, help: string, label: string) {
    const values = () =>
      [...this.#series].flatMap(([key, { counts, count, sum }]) => {
        const sample = (suffix: string, value: number, labels = {}) => ({
          metricName: `${name}_${suffix}`,
          labels: { ...labels, [label]: key },
          value,
        });
        let below = 0;
        const buckets = SECONDS.map((le, index) => {
          below += counts[index] ?? 0;
          return sample('bucket', below, { le });
        });
        return [...buckets, sample('bucket', count, { le: '+Inf' }), sample('sum', sum), sample('count', count)];
      });
    const get = async () => ({ name, help, type: 'histogram', aggregator: 'sum', values: values() });
    // A registry asks only for these two.
    register.registerMetric({ name, get } as unknown as Metric);
  }

  observe(key: string, seconds: number): void {
    let series = this.#series.get(key);
    if (!series) {
      series = { counts: SECONDS.map(() => 0), count: 0, sum: 0 };
      this.#series.set(key, series);
    }
    const bucket = SECONDS.findIndex((bound) => seconds <= bound);
    if (bucket >= 0) series.counts[bucket] = (series.counts[bucket] ?? 0) + 1;
    series.count++;
    series.sum += seconds;
  }
}
