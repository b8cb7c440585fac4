/** One run's results, by the name of the row. */
export type Figures = Record<string, number>;

export function median(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function medianOf(runs: Figures[], row: string): number | undefined {
  return median(runs.flatMap((figures) => figures[row] ?? []));
}

export function format(value: number | undefined): string {
  return value?.toLocaleString('en-US', { maximumSignificantDigits: 3 }) ?? '';
}

export function tableRow(cells: string[]): string {
  return `| ${cells.join(' | ')} |`;
}

/** A Markdown table of medians. With two columns, a third gives the first as a multiple of the second. */
export function renderTable(columns: Record<string, Figures[]>): string {
  const names = Object.keys(columns);
  const compares = names.length === 2;
  const header = ['Work', ...names, ...(compares ? ['Ratio'] : [])];
  const rows = Object.keys(Object.values(columns)[0]?.[0] ?? {}).map((row) => {
    const medians = Object.values(columns).map((runs) => medianOf(runs, row));
    const [ours = 0, theirs] = medians;
    return [row, ...medians.map(format), ...(compares ? [theirs ? `${(ours / theirs).toFixed(2)}×` : ''] : [])];
  });
  return [header, header.map(() => '---'), ...rows].map(tableRow).join('\n');
}
