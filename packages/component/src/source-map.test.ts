import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { transform } from 'esbuild';
import { expect, test } from 'vitest';
import { findSource } from './source-map.ts';

test("each word of a bundle is found where Node's own decoder finds it", async () => {
  const text = readFileSync(new URL('flags.ts', import.meta.url), 'utf8');
  const options = {
    loader: 'ts',
    sourcefile: 'flags.ts',
    sourcemap: true,
    minifyWhitespace: true,
    lineLimit: 200,
  } as const;
  const { code, map } = await transform(text, options);
  const payload = JSON.parse(map);
  const reference = new SourceMap(payload);
  const words = code.split('\n').flatMap((row, line) => [...row.matchAll(/\w+/g)].map(({ index }) => [line, index]));
  const mapped = words
    .map(([line, column]) => ({ line, column, ...reference.findEntry(line, column) }))
    .filter((each) => each.generatedLine === each.line);
  expect(mapped.length).toBeGreaterThan(100);
  for (const { line, column, originalLine, originalColumn } of mapped)
    expect(findSource(payload, line + 1, column + 1)).toBe(`flags.ts:${originalLine + 1}:${originalColumn + 1}`);
});
