import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';

const root = resolve(import.meta.dirname, '../..');
const pages = [
  ...readdirSync(root),
  ...readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' }).map((file) => join('docs', file)),
].filter((file) => file.endsWith('.md'));

const withoutCodeBlocks = (markdown: string) => markdown.replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them. A heading that repeats gets a number. */
function anchorsOf(markdown: string): Set<string> {
  const anchors = new Set<string>();
  for (const [, heading = ''] of withoutCodeBlocks(markdown).matchAll(/^#+ (.*)/gm)) {
    const words = heading.toLowerCase().replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '');
    const slug = words.trim().replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

function brokenLinks(path: string, markdown: string): string[] {
  const prose = withoutCodeBlocks(markdown).replace(/`[^`]*`/g, '');
  const links = [...prose.matchAll(/\]\(([^)\s]+)/g)].map(([, link = '']) => link);
  return links.filter((link) => {
    if (/^[a-z]+:/.test(link)) return false;
    const [file, anchor] = link.split('#');
    const target = file ? resolve(dirname(path), file) : path;
    if (!existsSync(target)) return true;
    return anchor !== undefined && target.endsWith('.md') && !anchorsOf(readFileSync(target, 'utf8')).has(anchor);
  });
}

test.for(pages)('every relative link and anchor in %s resolves', (page) => {
  const path = join(root, page);
  expect(brokenLinks(path, readFileSync(path, 'utf8'))).toEqual([]);
});

test('a missing file and a missing heading are both found', () => {
  const markdown = '[a](pods.md#pods) [b](pods.md#none) [`c`](none.md) [d](#glossary) [e](#none) `[f](code)`';
  expect(brokenLinks(join(root, 'docs/glossary.md'), markdown)).toEqual(['pods.md#none', 'none.md', '#none']);
});
