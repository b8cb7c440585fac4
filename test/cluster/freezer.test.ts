import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION_1, VERSION_2, whileFrozen } from '../../packages/cluster/src/parts/nodes/freezer.ts';
import { requireOrSkip, tool, until } from '../support/index.ts';

/** A machine with cgroup v1 usually has version 2 as well, without controllers. Its freezer needs none. */
const freezers = [VERSION_1, VERSION_2, { ...VERSION_2, mount: '/sys/fs/cgroup/unified' }].filter(({ mount }) =>
  existsSync(join(mount, 'cgroup.procs')),
);

test.for(freezers)('under $mount, a cgroup is thawed after a failure and after SIGKILL', async (freezer, { skip }) => {
  requireOrSkip({ skip }, 'root');
  const cgroup = join(freezer.mount, `coracle-freezer-${process.pid}`);
  const isFrozen = () => freezer.state.frozen.test(readFileSync(join(cgroup, freezer.state.file), 'utf8'));
  mkdirSync(cgroup);
  const sleeper = tool('sleep').start('600');
  try {
    writeFileSync(join(cgroup, 'cgroup.procs'), `${sleeper.pid}`);
    const fail = () => Promise.reject(new Error(`frozen: ${isFrozen()}`));
    await expect(whileFrozen([cgroup], fail, { freezer })).rejects.toThrow('frozen: true');
    expect(isFrozen()).toBe(false);

    const script = `import { whileFrozen } from './packages/cluster/src/parts/nodes/freezer.ts';
      const [cgroup, freezer] = ${JSON.stringify([cgroup, freezer])};
      freezer.state.frozen = ${freezer.state.frozen};
      await whileFrozen([cgroup], async () => process.kill(process.pid, 'SIGKILL'), { freezer });`;
    const killed = await tool(process.execPath).attempt(['--import=tsx', '--input-type=module', '-e', script]);
    expect(killed.code, killed.stderr).toBeNull();
    await until(() => !isFrozen());
  } finally {
    writeFileSync(join(cgroup, freezer.control.file), freezer.control.thaw);
    sleeper.kill('SIGKILL');
    await once(sleeper, 'exit');
    rmdirSync(cgroup);
  }
});
