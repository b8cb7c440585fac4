// The comparisons as a picture: for each row, Coracle's bar above its baseline's.
import { type Figures, format, medianOf } from './report.ts';

export interface Comparison {
  work: string;
  ours: number;
  baseline: { name: string; value: number };
}

const WIDTH = 760;
const MARGIN = 16;
const LONGEST_BAR = 540;
const BAR_HEIGHT = 13;
const ROW_HEIGHT = 58;

/** The rows that have a figure in both of a table's two columns. */
export function comparisonsIn(columns: Record<string, Figures[]>): Comparison[] {
  const { Coracle: runs = [], ...others } = columns;
  return Object.entries(others).flatMap(([name, theirRuns]) =>
    Object.keys(runs[0] ?? {}).flatMap((work) => {
      const [ours, value] = [medianOf(runs, work), medianOf(theirRuns, work)];
      return ours && value ? [{ work, ours, baseline: { name, value } }] : [];
    }),
  );
}

export function renderChart(comparisons: Comparison[], caption: string): string {
  const height = 2 * MARGIN + comparisons.length * ROW_HEIGHT + 12;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12">`,
    '<title>Coracle beside its baselines</title>',
    `<rect width="${WIDTH}" height="${height}" fill="white"/>`,
    ...comparisons.flatMap((comparison, index) => drawRow(comparison, MARGIN + index * ROW_HEIGHT)),
    text(caption, MARGIN, height - MARGIN, 'fill="#555"'),
    '</svg>\n',
  ].join('\n');
}

/** Each row has a scale of its own, which starts at zero. */
function drawRow({ work, ours, baseline }: Comparison, top: number): string[] {
  const isRate = /\/s\)|per CPU second/.test(work);
  function bar(name: string, value: number, y: number, colour: string): string[] {
    const length = Math.round((LONGEST_BAR * value) / Math.max(ours, baseline.value));
    return [
      `<rect x="${MARGIN}" y="${y}" width="${length}" height="${BAR_HEIGHT}" fill="${colour}"/>`,
      text(`${format(value)} ${name}`, MARGIN + length + 6, y + 11),
    ];
  }
  return [
    text(work, MARGIN, top + 11, 'font-weight="bold"'),
    text(`${isRate ? 'more' : 'less'} is better`, WIDTH - MARGIN, top + 11, 'fill="#555" text-anchor="end"'),
    ...bar('Coracle', ours, top + 17, '#0b6e8a'),
    ...bar(baseline.name, baseline.value, top + 32, '#b9bec4'),
  ];
}

function text(words: string, x: number, y: number, attributes = ''): string {
  const escaped = words.replace(/[<&]/g, (character) => `&#${character.codePointAt(0)};`);
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}
