// Node's own SourceMap decodes all of a map to answer one question: 85 MB and 0.4 s for the API server's.
// This walks to the place that is asked for, and keeps nothing on the way.

export interface SourceMapFile {
  sources: string[];
  mappings: string;
}

const BASE64 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const DIGITS = Int8Array.from({ length: 128 }, (_, code) => BASE64.indexOf(String.fromCharCode(code)));

/** `FILE:LINE:COLUMN` in the source, for a place in the bundle. All of them count from 1, as in a stack. */
export function findSource({ sources, mappings }: SourceMapFile, line: number, column: number): string | undefined {
  // A segment's numbers are added to these: the bundle's column, then the source, its line, its column and a name.
  const sums = Int32Array.of(1, 0, 1, 1, 0);
  let found: string | undefined;
  let [bundleLine, field, value, shift] = [1, 0, 0, 0];
  for (let at = 0; at <= mappings.length && bundleLine <= line; at++) {
    const digit = DIGITS[mappings.charCodeAt(at)] ?? -1;
    if (digit >= 0) {
      // A digit has five bits of a number, and a sixth that says that more follow. The lowest bit is the sign.
      value |= (digit & 31) << shift;
      shift += 5;
      if (digit & 32) continue;
      sums[field] = (sums[field] ?? 0) + (value & 1 ? -(value >>> 1) : value >>> 1);
      field++;
      value = 0;
      shift = 0;
      continue;
    }
    // A comma ends a segment, and a semicolon a line too.
    if (bundleLine === line && field >= 4) {
      const [bundleColumn = 0, source = 0, sourceLine, sourceColumn] = sums;
      if (bundleColumn <= column) found = `${sources[source]}:${sourceLine}:${sourceColumn}`;
    }
    field = 0;
    if (mappings[at] === ';') {
      bundleLine++;
      sums[0] = 1;
    }
  }
  return found;
}
