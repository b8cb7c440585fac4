import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { aimCommand, aimed } from './aim.ts';

afterEach(() => void vi.unstubAllEnvs());

test('a suggested command names the kubeconfig and the context that kubectl would not take by itself', () => {
  vi.stubEnv('KUBECONFIG', '/home/ada/production');
  const target = { kubeconfig: '/home/ada/my shop', context: 'dev' };
  const flags = "--kubeconfig '/home/ada/my shop' --context dev";
  const commands = ['kubectl delete pod/a', `echo '" | kubectl "' | kubectl create -f -`, 'coracle why namespace/a'];
  expect(aimed({ findings: [{ commands }] }, target).findings[0]?.commands).toEqual([
    `kubectl ${flags} delete pod/a`,
    `echo '" | kubectl "' | kubectl ${flags} create -f -`,
    `coracle why namespace/a ${flags}`,
  ]);
  expect(aimCommand('kubectl delete pod/a', { kubeconfig: '/home/ada/production' })).toBe('kubectl delete pod/a');
});

test('a command for a cluster whose folder is not known does not fall back on the default one', () => {
  const state = mkdtempSync(join(tmpdir(), 'coracle-aim-'));
  onTestFinished(() => rmSync(state, { recursive: true }));
  vi.stubEnv('XDG_STATE_HOME', state);
  const origin = { context: 'coracle-shop', file: join(state, 'kubeconfig') };
  expect(aimCommand('coracle node start a', { origin })).toBe('coracle node start a --name NAME');
});
