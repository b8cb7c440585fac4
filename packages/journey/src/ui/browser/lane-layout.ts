// Where the boxes of a lane go. Across the page, places are in percent of the lane's width; down it, in pixels.
import { MAP_COLUMNS, type MapBox } from '../protocol.ts';

export interface Spot {
  /** The box's left edge. */
  x: number;
  /** Its middle. */
  y: number;
}

export interface Layout {
  height: number;
  boxWidth: number;
  spots: Map<string, Spot>;
  /** An SVG path, and the place on it for a mark. */
  connect(from: Spot, to: Spot): Spot & { path: string };
}

const PITCH = 62;
export const COLUMN_WIDTH = 16.4;
const INDENT = 9;

const columnsOf = (boxes: readonly MapBox[]) =>
  MAP_COLUMNS.map((column) => boxes.filter((box) => box.column === column));

/** From left to right, in the same five columns for every lane. */
export function inColumns(boxes: readonly MapBox[]): Layout {
  const columns = columnsOf(boxes);
  const height = Math.max(...columns.map(({ length }) => length)) * PITCH;
  const step = (100 - COLUMN_WIDTH) / (columns.length - 1);
  const spots = columns.flatMap((own, column) =>
    own.map(({ id }, row) => [id, { x: column * step, y: height / 2 + (row - (own.length - 1) / 2) * PITCH }] as const),
  );
  return {
    height,
    boxWidth: COLUMN_WIDTH,
    spots: new Map(spots),
    connect(from, to) {
      const start = from.x + COLUMN_WIDTH;
      const x = (start + to.x) / 2;
      return { x, y: (from.y + to.y) / 2, path: `M${start} ${from.y}C${x} ${from.y} ${x} ${to.y} ${to.x} ${to.y}` };
    },
  };
}

/** For a narrow screen: from top to bottom, each kind further in than the last. */
export function asOutline(boxes: readonly MapBox[]): Layout {
  const levels = columnsOf(boxes).filter(({ length }) => length > 0);
  const lines = levels.flatMap((own, level) => own.map(({ id }) => ({ id, x: level * INDENT })));
  return {
    height: lines.length * PITCH,
    boxWidth: 100 - (levels.length - 1) * INDENT,
    spots: new Map(lines.map(({ id, x }, line) => [id, { x, y: (line + 0.5) * PITCH }])),
    connect(from, to) {
      const x = from.x + INDENT / 2;
      return { x, y: to.y, path: `M${x} ${from.y}V${to.y}H${to.x}` };
    },
  };
}
