// Under cgroup v2, a cgroup passes controllers to its children only while it has no process itself. The machine's root
// is exempt. What a container sees as its root is not, and is where all its processes are.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@coracle/api';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { becomesTrue } from '../../system/wait.ts';

const wordsIn = (file: string) => readFileSync(file, 'utf8').split(/\s+/).filter(Boolean);

/** False if a process has arrived or ended between the steps. */
function tryVacating(root: string): boolean {
  try {
    // A process of another PID namespace is listed as 0, which would name this one.
    for (const pid of wordsIn(join(root, 'cgroup.procs')).filter((each) => each !== '0'))
      writeFileSync(join(root, 'init', 'cgroup.procs'), pid);
    const controllers = wordsIn(join(root, 'cgroup.controllers')).map((name) => `+${name}`);
    if (controllers.length > 0) writeFileSync(join(root, 'cgroup.subtree_control'), controllers.join(' '));
    return true;
  } catch (error) {
    if (hasCode(error, 'ESRCH', 'EBUSY')) return false;
    throw error;
  }
}

/** Inside a container, moves its processes one step down, to `init`. The container's own limits still cover them. */
export async function vacateRootCgroup(root = '/sys/fs/cgroup'): Promise<void> {
  // The machine's root has no such file, and neither has cgroup v1.
  if (!existsSync(join(root, 'cgroup.type')) || wordsIn(join(root, 'cgroup.procs')).length === 0) return;
  const refusal = (reason: string) =>
    new ClusterError(
      `Pods cannot have cgroups in this container. Start it with --privileged, or use --nodes 0 --simulated-nodes 2.\n${reason}`,
    );
  try {
    mkdirSync(join(root, 'init'), { recursive: true });
    if (await becomesTrue(() => tryVacating(root), 5000)) return;
  } catch (error) {
    throw refusal(messageOf(error));
  }
  throw refusal(`${root} holds a process that cannot be moved. See its cgroup.procs.`);
}
