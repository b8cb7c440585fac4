import { messageOf, RuntimeClasses } from '@coracle/api';
import { childAbort } from '@coracle/client';
import { ensureImage } from '../../images/ensure-image.ts';
import { containerEvents } from '../../model/container-events.ts';
import type { PodContext } from '../../model/context.ts';
import { ContainerError, type ContainerSpec } from '../../model/pod.ts';
import { runHook } from '../../probes/handlers.ts';
import { containerConfig } from '../../spec/container-config.ts';
import { podLimits } from '../../spec/resources.ts';
import { sandboxConfig } from '../../spec/sandbox-config.ts';
import { untilEither } from '../../system/timing.ts';
import type { Step } from '../decide/plan.ts';
import { keepLogRotated } from './supervision.ts';

/** A postStart hook may take as long as it likes, short of this. */
const MAX_HOOK_SECONDS = 24 * 3600;

export async function startSandbox({ node, pod }: PodContext, attempt: number): Promise<void> {
  const { runtimeClassName: name } = pod.spec;
  try {
    const handler = name ? (await node.client.get(RuntimeClasses, { name })).handler : '';
    await node.runtime.runSandbox(sandboxConfig(node, pod, attempt), handler);
  } catch (error) {
    node.events.warning(pod, 'FailedCreatePodSandBox', `Failed to create pod sandbox: ${messageOf(error)}`);
    throw error;
  }
  if (attempt > 0) node.events.normal(pod, 'SandboxChanged', 'Pod sandbox changed, it will be killed and re-created.');
  // Each container has its own limits besides, so the pod can run without these.
  await node.host.limitPod(pod.metadata.uid, podLimits(pod), node.monitor.info.cgroupDriver).catch((error) => {
    node.events.warning(pod, 'FailedCreatePodContainer', `unable to limit the pod's cgroup: ${messageOf(error)}`);
  });
}

/** Pulls, creates and starts one run of a container, and runs its postStart hook. */
export async function startContainer(
  context: PodContext,
  { container, run, sandbox, isFirstInSandbox }: Extract<Step, { action: 'start' }>,
): Promise<void> {
  const { node, pod, running } = context;
  const { spec } = container;
  const events = containerEvents(node.events, pod, spec.name);
  const failAs = (reason: string) => (error: unknown) => {
    running.throwIfAborted();
    const named = error instanceof ContainerError;
    events.warning('Failed', `Error: ${named ? error.reason : messageOf(error)}`);
    throw named ? error : new ContainerError(reason, messageOf(error));
  };

  const image = await ensureImage(context, spec, events).catch(failAs('ImageInspectError'));
  const config = await containerConfig(context, container, run, image).catch(failAs('CreateContainerConfigError'));
  if (sandbox.ip) await node.confine?.(pod, sandbox.ip, isFirstInSandbox).catch(failAs('CreateContainerError'));
  running.throwIfAborted();
  const id = await node.runtime
    .createContainer(sandbox.id, config, sandboxConfig(node, pod, sandbox.attempt))
    .catch(failAs('CreateContainerError'));
  try {
    node.host.linkLog(pod, spec.name, id, config.logPath);
  } catch (err) {
    node.log.warn({ err, pod: pod.metadata.name }, 'cannot link a log into /var/log/containers');
  }
  events.normal('Created', `Created container: ${spec.name}`);
  try {
    await node.runtime.startContainer(id);
  } catch (error) {
    // A bad command leaves a run that has exited, and from there on the restart policy is in charge.
    const { containers } = await node.runtime.observe(pod.metadata.uid);
    const left = containers.find((each) => each.id === id);
    if (left?.state !== 'exited' || left.reason === 'Unknown') failAs('RunContainerError')(error);
    context.failedStarts.add(id);
    return events.warning('Failed', `Error: ${messageOf(error)}`);
  }
  events.normal('Started', `Started container ${spec.name}`);
  await runPostStart(context, spec, id);
}

/** Supervision begins only after the hook, and the container writes its log from the start. */
async function rotateLogMeanwhile({ node, pod }: PodContext, containerId: string, signal: AbortSignal): Promise<void> {
  // If the runtime is away, the hook is about to fail too.
  const state = await node.runtime.observe(pod.metadata.uid).catch(() => undefined);
  const run = state?.containers.find(({ id }) => id === containerId);
  if (run) await keepLogRotated(node, run, signal);
}

async function runPostStart(context: PodContext, spec: ContainerSpec, containerId: string): Promise<void> {
  const { node, pod, running } = context;
  const hook = spec.lifecycle?.postStart;
  if (!hook) return;
  const target = { node, spec, containerId, podIp: pod.status.podIP };
  const hooked = childAbort(running);
  void rotateLogMeanwhile(context, containerId, hooked.signal);
  const problem = await runHook(hook, target, MAX_HOOK_SECONDS, running).catch(messageOf);
  hooked.abort();
  if (problem === undefined || running.aborted) return;
  const events = containerEvents(node.events, pod, spec.name);
  // The hook's output may hold secrets, and Events have more readers than logs do.
  node.log.info({ pod: pod.metadata.name, container: spec.name, problem }, 'a postStart hook failed');
  events.warning('FailedPostStartHook', 'PostStartHook failed');
  events.normal('Killing', 'FailedPostStartHook');
  const stopped = node.runtime.stopContainer(containerId, Number(pod.spec.terminationGracePeriodSeconds ?? 30));
  // If the pod is deleted meanwhile, that deletion's grace period takes over.
  await untilEither(stopped, running);
}
