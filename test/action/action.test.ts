import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import { dump, load } from 'js-yaml';
import { expect } from 'vitest';
import requirements from '../../packages/cluster/src/system/requirements.json' with { type: 'json' };
import { actionlint } from '../../scripts/machine/actionlint.js';
import { requireOrSkip, skipForLackOf, commandTest as test, tool } from '../support/index.ts';
import { action, actionScript } from './runner.fixture.ts';

const [github = '', gitlab = ''] = [...readFileSync('docs/ci.md', 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)].map(
  ([, yaml]) => yaml,
);

test("actionlint passes the action's steps and the documented workflow", async ({ scratch, skip }) => {
  if (!existsSync(actionlint)) skipForLackOf({ skip }, 'actionlint, which `npm test` gets through micromamba');
  for (const folder of ['.git', '.github/workflows']) mkdirSync(join(scratch, folder), { recursive: true });
  writeFileSync(join(scratch, 'action.yml'), readFileSync('action.yml'));
  writeFileSync(join(scratch, '.github/workflows/documented.yml'), github.replace('OWNER/coracle@REF', './'));
  // Of an action it checks only the metadata, so the steps are given to it as a workflow's.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: 'string' }]));
  const jobs = { action: { 'runs-on': 'ubuntu-24.04', steps: action.runs.steps } };
  writeFileSync(join(scratch, '.github/workflows/steps.yml'), dump({ on: { workflow_call: { inputs } }, jobs }));
  const shellcheck = `-shellcheck=${join(actionlint, '../shellcheck')}`;
  expect(await tool(actionlint).attempt([shellcheck], { cwd: scratch })).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(action.runs.steps.filter(({ run }) => run.includes('${{'))).toEqual([]);
});

test("the documented GitLab job's script is one that bash can read", async () => {
  const { script } = (load(gitlab) as { e2e: { script: string[] } }).e2e;
  expect(script.filter((line) => typeof line !== 'string')).toEqual([]);
  expect(await tool('bash').attempt('-n', { input: script.join('\n') })).toMatchObject({ code: 0, stderr: '' });
});

test("the action's steps start a cluster for the later ones, and its inputs stay text", async ({
  folder,
  scratch,
  skip,
}) => {
  // With every program there, its set-up has nothing to install.
  const { cni: _, ...groups } = requirements;
  requireOrSkip({ skip }, 'nodes', ...Object.values(groups).flatMap(Object.keys));
  const mount = join(scratch, "it's $(touch run) * `touch run`");
  mkdirSync(mount);
  const args = `--dir=${folder.root}\n\n  --without\n  scheduler,controller-manager\n--mount=${mount}:/shared\n`;
  const later = 'cat "$GITHUB_OUTPUT"; echo "KUBECONFIG is $KUBECONFIG"; coracle --version';
  const script = `${actionScript(installationRoot(), { nodes: '0', args })}\n${later}`;
  const output = await tool('bash')(['-c', script], { cwd: scratch, env: { TMPDIR: scratch } });
  expect(output).toContain(`\nkubeconfig=${folder.kubeconfig}\nKUBECONFIG is ${folder.kubeconfig}\n`);
  expect(JSON.parse(readFileSync(folder.path('cluster.json'), 'utf8')).mounts).toEqual([
    { source: mount, target: '/shared' },
  ]);
  expect(existsSync(join(scratch, 'run'))).toBe(false);
});
