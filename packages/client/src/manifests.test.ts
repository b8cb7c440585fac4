import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseManifests, readManifests } from './manifests.ts';

const object = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const yaml = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const json = (name: string) => JSON.stringify(object(name), null, '\t');
const objectsIn = (text: string) => parseManifests(text, 'f').map((manifest) => manifest.object);

function folderWith(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(tmpdir(), 'coracle-manifests-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

const two = `${yaml('a')}---\n${yaml('b')}`;

test.each(
  Object.entries({
    'a byte order mark': `\ufeff${two}`,
    'a byte order mark in each of two joined files': `\ufeff${yaml('a')}---\n\ufeff${yaml('b')}`,
    CRLF: two.replaceAll('\n', '\r\n'),
    CR: two.replaceAll('\n', '\r'),
    'UTF-16LE': Buffer.from(`\ufeff${two}`, 'utf16le'),
    'UTF-16BE': Buffer.from(`\ufeff${two}`, 'utf16le').swap16(),
    'empty documents and comments': `# top\n---\n---\n${yaml('a')}--- # next\n# nothing\n---\n${yaml('b')}---\n`,
    'a comment that touches the separator': two.replace('---', '---# next'),
    'a List with anchors':
      'apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n- <<: *a\n  metadata: {name: b}\n',
    'a typed list':
      '{"apiVersion":"v1","kind":"ConfigMapList","items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]}',
    'JSON objects in a row': json('a') + json('b'),
    'JSON documents': `${json('a')}\n---\n${json('b')}`,
  }),
)('a file with %s reads the same', async (_, content) => {
  const manifests = await readManifests([join(folderWith({ file: content }), 'file')]);
  expect(manifests.map((manifest) => manifest.object)).toEqual([object('a'), object('b')]);
});

test('a folder gives its manifests in order, and no other file or subfolder', async () => {
  const folder = folderWith({ 'b.yml': yaml('b'), 'a.json': json('a'), 'notes.txt': '{' });
  mkdirSync(join(folder, 'c.yaml'));
  expect((await readManifests([folder])).map(({ source }) => source)).toEqual([
    `${folder}/a.json:1`,
    `${folder}/b.yml:1`,
  ]);
});

test('scalars mean what they mean to kubectl', () => {
  const [read] = objectsIn(`${yaml('a')}values: [yes, 0644, 1_000, 2024-01-01, 12:30, 9007199254740993, "no", 0]`);
  expect(read?.values).toEqual([true, 420, 1000, '2024-01-01', '12:30', 9007199254740993n, 'no', 0]);
});

test.each([
  [`${yaml('a')}---\nkind: Pod\n`, 'f:6: apiVersion is not set'],
  [`${yaml('a')}data:\n\tkey: value\n`, 'f:6: tab characters must not be used'],
  [`${yaml('a')}data: *missing\n`, 'f:5: no anchor comes before'],
  [`${yaml('a')}data: &loop [*loop]\n`, 'f:5: an alias stands inside its own anchor'],
  [yaml('123'), 'f:1: metadata.name must be a string'],
  [`${json('a')}\n{"kind": 1}`, 'f:8: kind is not set'],
  [
    'kind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n-\n  kind: Pod\n',
    'f:5: apiVersion is not set',
  ],
  ['just words', 'f:1: expected a Kubernetes object'],
])('a fault is named with its file and line (%#)', (text, message) => {
  expect(() => objectsIn(text)).toThrow(message);
});

test('a block scalar at the very end has its line break, and JSON keeps Unicode line breaks', () => {
  expect(objectsIn(`${yaml('a')}text: |\n  last`)[0]?.text).toBe('last\n');
  const text = 'a \u2028 b\x85c';
  expect(objectsIn(JSON.stringify({ ...object('a'), text }))[0]?.text).toBe(text);
});

test('an alias bomb is refused', () => {
  const levels = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`)}]`,
  );
  expect(() => objectsIn(`${yaml('a')}l0: &l0 [x]\n${levels.join('\n')}`)).toThrow(
    /^f:\d+: aliases make the document more than 100 times as large/,
  );
});
