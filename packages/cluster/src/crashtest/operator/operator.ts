import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { messageOf } from '@coracle/api';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { becomesTrue } from '../../system/wait.ts';
import { runWhenOrphaned } from '../../testing/reaper.ts';
import { listPids, ProcessTree } from './process-tree.ts';

export interface Launch {
  command: readonly string[];
  kubeconfig: string;
  /** See `makeHome`. */
  home: string;
}

/** One life of the operator. */
export interface Operator {
  readonly processes: ProcessTree;
  /** How it ended, once it has. */
  readonly ending: string | undefined;
  /** Kills all its processes, and waits until they have gone and their ports are free. */
  stop(): Promise<void>;
}

export async function startOperator(launch: Launch, onOutput: (text: string) => void): Promise<Operator> {
  const [program = '', ...args] = launch.command;
  const earlier = listPids();
  const child = spawn(program, args, {
    env: environmentOf(launch),
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  await once(child, 'spawn').catch((error) => {
    const reason = hasCode(error, 'ENOENT') ? 'there is no such program' : messageOf(error);
    throw new ClusterError(`Cannot run ${program}: ${reason}.`);
  });
  const pid = child.pid ?? Number.NaN;
  const processes = new ProcessTree(pid, earlier);
  const callOff = runWhenOrphaned(['/bin/sh', '-c', `kill -s KILL -- -${pid}`]);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', onOutput);

  return {
    processes,
    get ending() {
      if (child.signalCode) return `was ended by ${child.signalCode}`;
      return child.exitCode === null ? undefined : `exited with code ${child.exitCode}`;
    },
    async stop() {
      await becomesTrue(() => !processes.kill(), Number.POSITIVE_INFINITY);
      await callOff();
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
    },
  };
}

/** In a pod, as in many CI systems, a client would prefer the cluster around it to the kubeconfig. */
const OTHER_CLUSTER = ['KUBERNETES_SERVICE_HOST', 'KUBERNETES_SERVICE_PORT', 'KUBERNETES_MASTER'];

function environmentOf({ kubeconfig, home }: Launch): NodeJS.ProcessEnv {
  const given = Object.entries(process.env).filter(([name]) => !OTHER_CLUSTER.includes(name));
  const variables = Object.fromEntries(given);
  const direct = [variables.NO_PROXY ?? variables.no_proxy, '127.0.0.1'].filter(Boolean).join();
  const cache = join(home, '.kube', 'cache');
  return { ...variables, KUBECONFIG: kubeconfig, HOME: home, KUBECACHEDIR: cache, NO_PROXY: direct, no_proxy: direct };
}
