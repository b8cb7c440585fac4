// Prometheus' text format. prom-client cannot give a value the time at which it was read, and metrics-server computes
// its rates from those times.

export type Labels = Record<string, string>;

export interface Point {
  labels: Labels;
  /** Without one the point is left out. */
  value: number | undefined;
  /** Milliseconds since the epoch. */
  at?: number;
}

export interface Family {
  /** One that ends in `_total` is a counter, and any other a gauge. */
  name: string;
  help: string;
  points: Point[];
}

const quote = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

function formatPoint(name: string, { labels, value, at }: Point): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}=${quote(text)}`);
  const series = pairs.length > 0 ? `${name}{${pairs.sort().join(',')}}` : name;
  return `${series} ${value}${at === undefined ? '' : ` ${at}`}\n`;
}

export function formatFamily({ name, help, points }: Family): string {
  const lines = points.filter(({ value }) => value !== undefined).map((point) => formatPoint(name, point));
  if (lines.length === 0) return '';
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n${lines.join('')}`;
}
