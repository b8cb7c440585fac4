import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkLayers } from '../scripts/layers/check.ts';

const layers = {
  base: { imports: [], order: ['./'] },
  agent: { imports: ['base'], order: ['model/', 'flags.ts', 'pods/', './'] },
};

const orderly = {
  'base/src/index.ts': '',
  'agent/src/model/pod.ts': "import { Pod } from '@coracle/base';",
  'agent/src/flags.ts': "import type { Pod } from './model/pod.ts';",
  'agent/src/pods/worker.ts': "import '../flags.ts';\nimport cri from '../../../../proto/cri.proto';",
  'agent/src/main.ts': "await import('./pods/worker.ts');",
};

function problemsWith(planted: Record<string, string>): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'layers-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [file, text] of Object.entries({ ...orderly, ...planted })) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  }
  return checkLayers(folder, layers);
}

test('imports that follow the order pass, and tests and fixtures need not follow it', () => {
  const upward = "import '../pods/worker.ts';";
  expect(problemsWith({ 'agent/src/model/pod.test.ts': upward, 'agent/src/model/pod.fixture.ts': upward })).toEqual([]);
});

test.each([
  "import { Worker } from '../pods/worker.ts';",
  "import type { Worker } from '../pods/worker.ts';",
  "export * from '../pods/worker.ts';",
  "import '../pods/worker.ts';",
  "const { Worker } = await import(\n  '../pods/worker.ts'\n);",
  "type Worker = import('../pods/worker.ts').Worker;",
])('a folder may not import a later one: %j', (line) => {
  expect(problemsWith({ 'agent/src/model/pod.ts': `// A pod.\n${line}` })).toEqual([
    'agent/src/model/pod.ts:2: it imports pods/worker.ts, but model/ comes before pods/',
  ]);
});

test('a file that is listed has a place of its own', () => {
  expect(problemsWith({ 'agent/src/flags.ts': "import './main.ts';" })).toEqual([
    'agent/src/flags.ts:1: it imports main.ts, but flags.ts comes before ./',
  ]);
});

test('a package imports only those that it names, and never by a path', () => {
  const text = "import '@coracle/agent/pods';\nimport '../../agent/src/main.ts';";
  expect(problemsWith({ 'base/src/index.ts': text })).toEqual([
    'base/src/index.ts:1: it imports the package agent, and may import none',
    "base/src/index.ts:2: import ../../agent/src/main.ts by its package's name",
  ]);
});

test('a new folder or package must be given its place', () => {
  expect(problemsWith({ 'agent/src/pods/steps/start.ts': '', 'extra/src/index.ts': '' })).toEqual([
    'agent/src/pods/steps/start.ts: pods/steps/ is not listed',
    'extra: the package is not listed',
  ]);
});
