/** One figure of one process, sampled at even intervals. */
export interface Series {
  name: string;
  unit: 'MiB' | 'files';
  samples: number[];
}

/** What a figure may gain without counting as growth: this share of it, and this much besides. */
const TOLERANCE = { share: 0.1, MiB: 4, files: 8 };

/** Medians, because garbage collection and compaction make every figure a sawtooth. */
export function quarters(samples: readonly number[]): number[] {
  return [0, 1, 2, 3].map((quarter) => {
    const part = samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4);
    return part.sort((one, other) => one - other)[Math.floor(part.length / 2)] ?? 0;
  });
}

/** The first half is left to the bounded caches and histories, to fill. */
export function levelsOff({ samples, unit }: Series): boolean {
  const [, , third = 0, last = 0] = quarters(samples);
  return last <= third * (1 + TOLERANCE.share) + TOLERANCE[unit];
}

export function describeGrowth(series: Series): string {
  const figures = quarters(series.samples).map((median) => median.toFixed(0).padStart(6));
  return `${series.name.padEnd(32)}${figures.join('')} ${series.unit.padEnd(6)}${levelsOff(series) ? '' : 'GROWS'}`;
}
