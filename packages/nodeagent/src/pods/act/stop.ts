import { isSidecar, messageOf } from '@coracle/api';
import { childAbort, pause } from '@coracle/client';
import { containerEvents } from '../../model/container-events.ts';
import type { PodContext } from '../../model/context.ts';
import { runHook } from '../../probes/handlers.ts';
import { atMost } from '../../system/timing.ts';
import type { AgentContext } from '../context.ts';
import { drainingTime } from '../decide/draining.ts';
import type { Step } from '../decide/plan.ts';
import { isAlive } from '../decide/progress.ts';

type StopStep = Extract<Step, { graceSeconds: number }>;

/** Even when a preStop hook has used up the grace period, the container gets this long after SIGTERM. */
const MIN_GRACE_SECONDS = 2;
const MAX_GRACE_SECONDS = 20 * 24 * 3600;

/** Stops the containers of one pod. Each preStop hook runs once, however often its container is told to stop. */
export class Stopper {
  readonly #hooks = new Map<string, Promise<void>>();

  get preStopped(): ReadonlySet<string> {
    return new Set(this.#hooks.keys());
  }

  /** The grace period counts from `since`, and covers the hook as well. `alive` aborts when the container exits. */
  async stop(context: PodContext, step: StopStep, since: number, alive: AbortSignal): Promise<void> {
    const { run, graceSeconds } = step;
    const deadline = since + Math.min(graceSeconds, MAX_GRACE_SECONDS) * 1000;
    const hook = this.#hooks.get(run.id) ?? runPreStop(context, step, deadline, alive);
    this.#hooks.set(run.id, hook);
    if (step.action === 'preStop') return hook;
    await atMost(deadline - Date.now(), hook);
    context.node.signal.throwIfAborted();

    const least = graceSeconds === 0 ? 1 : MIN_GRACE_SECONDS;
    await context.node.runtime.stopContainer(run.id, Math.max(Math.ceil((deadline - Date.now()) / 1000), least));
    this.#hooks.delete(run.id);
  }
}

async function runPreStop(
  { node, pod }: PodContext,
  { spec, run, message, graceSeconds }: StopStep,
  deadline: number,
  alive: AbortSignal,
): Promise<void> {
  const events = containerEvents(node.events, pod, spec.name);
  events.normal('Killing', message);
  const hook = spec.lifecycle?.preStop;
  const left = deadline - Date.now();
  if (left <= 0 || alive.aborted) return;
  if (!hook) {
    // A sidecar's turn comes when the others have stopped, and the pod is long out of rotation.
    const time = isSidecar(spec) ? 0 : drainingTime(pod, graceSeconds, node.services);
    if (time > 0) await pause(time, alive);
    return;
  }

  const overdue = childAbort(alive);
  const target = { node, spec, containerId: run.id, podIp: pod.status.podIP };
  const outcome = runHook(hook, target, Math.ceil(left / 1000) + MIN_GRACE_SECONDS, overdue.signal).catch(messageOf);
  const reported = outcome.then((problem) => {
    if (problem === undefined || overdue.signal.aborted) return;
    node.log.info({ pod: pod.metadata.name, container: spec.name, problem }, 'a preStop hook failed');
    events.warning('FailedPreStopHook', 'PreStopHook failed');
  });
  await atMost(left, reported);
  overdue.abort();
}

/** Removes every trace of a pod that no longer exists in the API. It needs nothing but the uid. */
export async function purgePod({ runtime, host, monitor, shutdown }: AgentContext, podUid: string): Promise<void> {
  const { sandboxes, containers } = await runtime.observe(podUid);
  await Promise.all(containers.filter(isAlive).map(({ id }) => runtime.stopContainer(id, 1)));
  for (const { id } of sandboxes) {
    await runtime.stopSandbox(id);
    await runtime.removeSandbox(id);
  }
  await host.releasePod(podUid, monitor.info.cgroupDriver);
  await shutdown.forget(podUid);
  await host.removePod(podUid);
}
