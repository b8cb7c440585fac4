import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '@coracle/cluster';
import { expect } from 'vitest';
import requirements from '../../packages/cluster/src/system/requirements.json' with { type: 'json' };
import { coracleTool, requireOrSkip, scratchTest as test } from '../support/index.ts';

test('setup installs what is missing and no more, and fails if apt-get does', async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'nodes', 'apt-get');
  const programs = join(scratch, 'bin');
  mkdirSync(programs);
  const { cni: _, ...groups } = requirements;
  for (const name of new Set(['env', 'ln', ...Object.values(groups).flatMap(Object.keys)]))
    if (name !== 'etcd') symlinkSync(findProgram(name) ?? '/bin/true', join(programs, name));
  symlinkSync('/bin/true', join(programs, 'systemctl'));
  // The tests have no network, and must not change the machine.
  const aptWill = (script: string) =>
    writeFileSync(join(programs, 'apt-get'), `#!/bin/sh\necho "apt-get $*"\n${script}`, { mode: 0o755 });
  const setup = () => coracleTool().attempt('setup', { cwd: scratch, env: { PATH: programs } });

  aptWill('exit 100');
  expect(await setup()).toMatchObject({ code: 1, stderr: expect.stringContaining('apt-get has failed') });
  aptWill(`[ "$2" != install ] || ln -s '${findProgram('etcd')}' '${programs}/etcd'`);
  expect(await setup()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^apt-get -qq install( --\S+)+ etcd-server$/m),
  });
  expect(await setup()).toMatchObject({ code: 0, stdout: 'Nothing is missing.\n' });
});
