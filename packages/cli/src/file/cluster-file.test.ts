import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProgram } from '../program.ts';
import { clusterFileSchema } from './keys.ts';
import { mergeSettings, stillInForce } from './merge.ts';
import { notice } from './notice.ts';
import { parseClusterFile } from './read.ts';

const parse = (text: string) => parseClusterFile(text, 'coracle.yaml', '/shop');
const shipped = JSON.parse(readFileSync('coracle.schema.json', 'utf8'));

test('the shipped schema is what `npm run schema:file` writes', () => {
  expect(shipped).toEqual(JSON.parse(JSON.stringify(clusterFileSchema)));
});

test('each option of up is a key, and the manual has each key', () => {
  const options = createProgram().commands.find((command) => command.name() === 'up')?.options ?? [];
  const wanted = options.map((option) => option.attributeName().replace(/^(mount|flag)$/, '$1s'));
  const keys = Object.keys(shipped.properties);
  expect(wanted.filter((key) => key !== 'config' && !keys.includes(key))).toEqual([]);
  const manual = readFileSync('docs/cluster-file.md', 'utf8');
  expect(keys.filter((key) => key !== '$schema' && !manual.includes(`\`${key}\``))).toEqual([]);
  expect(parse(/```yaml\n(.*?)```/s.exec(manual)?.[1] ?? '').name).toBe('shop');
});

test('paths are relative to the file', () => {
  const keys = parse(`
mounts: [site, './a:/b', {source: ../c, target: /d}]
images: [app:1, team/app, out/app.tar]
manifests: [k8s, /abs.yaml]
flags: {apiserver: {token-auth-file: tokens.csv, audit-log-path: '-', other: ./x, word: x}}`);
  expect(keys.mounts).toEqual([
    { source: '/shop/site', target: '/shop/site' },
    { source: '/shop/a', target: '/b' },
    { source: '/c', target: '/d' },
  ]);
  expect(keys.images).toEqual(['app:1', 'team/app', '/shop/out/app.tar']);
  expect(keys.manifests).toEqual(['/shop/k8s', '/abs.yaml']);
  expect(mergeSettings({}, keys).flags).toEqual({
    apiserver: ['--token-auth-file=/shop/tokens.csv', '--audit-log-path=-', '--other=/shop/x', '--word=x'],
  });
});

test('labels and taints are taken as they are written, in each form', () => {
  const { nodes } = parse(`
nodes:
- labels: &shared {gpu: yes, version: &version 1.10, node-role.kubernetes.io/worker: }
  taints: [a=b:NoSchedule, {key: c, effect: NoExecute}]
-
- {name: big, labels: [disk=ssd], taints: }
- labels: {<<: *shared, again: *version}`);
  const shared = ['gpu=yes', 'version=1.10', 'node-role.kubernetes.io/worker='];
  expect(nodes).toEqual([
    { name: 'node-1', labels: shared, taints: ['a=b:NoSchedule', 'c:NoExecute'] },
    { name: 'node-2', labels: [], taints: [] },
    { name: 'big', labels: ['disk=ssd'], taints: [] },
    { name: 'node-4', labels: [...shared, 'again=1.10'], taints: [] },
  ]);
});

test.for([
  ['name: a\n\n# note\nsimulatedNode: 2', '4: unknown key "simulatedNode". Did you mean "simulatedNodes"?'],
  ['registry-mirror: x', '1: unknown key "registry-mirror". Did you mean "registryMirror"?'],
  ['nodes:\n- {}\n- name: a\n  taint:\n  - x', '4: unknown key "taint" in nodes[1]. Did you mean "taints"?'],
  [
    'nodes:\n- taints:\n  - key: a\n    efect: x',
    '4: unknown key "efect" in nodes[0].taints[0]. Did you mean "effect"?',
  ],
  ['flags:\n  api-server: {v: 1}', '2: unknown key "api-server" in flags. Did you mean "apiserver"?'],
  ['{\n "name": "a",\n "mount": []\n}', '3: unknown key "mount". Did you mean "mounts"?'],
  ['__proto__: {}', '1: unknown key "__proto__"'],
  ['kind: Cluster', '1: unknown key "kind". This looks like a file for kind'],
  [
    'without:\n- scheduler\n\n- controler-manager',
    '4: without[1] cannot be "controler-manager". Did you mean "controller-manager"?',
  ],
  ['publish:\n  - 80:80\n  - 99999:80', '3: publish[1]: Cannot publish "99999:80"'],
  ['nodes: two', '1: nodes must be a whole number from 0 to 40, or a list, but is the text "two".'],
  ['port: 06443', '1: YAML reads 06443 with its leading zero as octal'],
  ['port: 1\nname:', '2: name must be at most 63 lower-case letters, digits, dashes and dots, but is empty.'],
  ['name: ../x', '1: name must be at most 63'],
  ['nodes:\n- name: node-2\n- {}', '3: nodes has the name node-2 twice.'],
  ['nodes:\n- labels: {a: "b,c=d"}', '2: nodes[0].labels.a must be at most 63'],
  ['nodes:\n- taints: [{key: a}]', '2: nodes[0].taints[0] needs the key "effect".'],
  ['name: a\nname: b', '2: a key is written twice'],
  ['name: a\n---\nname: b', '3: a second document starts here'],
  ['- name: a', '1: the file must be a map, but is a list.'],
])('%j is refused with its line', ([text = '', message]) => {
  expect(() => parse(text)).toThrow(`coracle.yaml:${message}`);
});

test('what was typed wins, a flag over that one flag only', () => {
  const written = parse(`
nodes: [{labels: {a: b}}, {}]
mounts: [site]
registry: 5001
port: 6443
flags: ['apiserver:v=1', 'apiserver:keep=this', 'scheduler:v=1']`);
  const flags = [{ kind: 'apiserver', flag: 'v=4' } as const, { kind: 'scheduler', flag: '' } as const];
  const typed = { nodes: 1, mounts: [{ source: '/x', target: '/x' }], registry: true, port: undefined, flags };
  expect(mergeSettings(typed, written)).toMatchObject({
    fileNodes: [{ name: 'node-1', labels: ['a=b'] }],
    mounts: typed.mounts,
    registry: 5001,
    port: 6443,
    flags: { apiserver: ['--keep=this', '--v=4'], scheduler: [] },
  });
  expect(notice('f', stillInForce(written, typed), false)).toBe(
    'Using f, which will:\n  - start apiserver with --keep=this',
  );
});

test('the notice follows links, and says what other machines can reach', () => {
  const keys = parse('mounts: ["/proc/self/root:/x"]\npublish: ["8080:80", "0.0.0.0:81:80"]');
  expect(notice('f', keys, true).split('\n')).toEqual([
    'Using f, which will, as root:',
    '  - mount / (through the link /proc/self/root) at /x on the nodes, where pods can change it',
    '  - publish 127.0.0.1:8080, forwarded to port 80',
    '  - publish 0.0.0.0:81, forwarded to port 80, open to other machines',
  ]);
});
