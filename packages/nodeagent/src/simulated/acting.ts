// What a simulated container does next. No I/O.
import type { ContainerRun } from '../model/runtime.ts';
import { RUN_ANNOTATIONS } from '../model/runtime-config.ts';
import type { Script } from './scripts.ts';

const KILLED_BY_SIGKILL = 128 + 9;

export interface Act {
  run: ContainerRun;
  /** It has exited as its script says, which counts toward `times`. */
  isScriptedExit?: boolean;
  /** When it changes next by itself. */
  changesAt?: number;
}

export function exited(run: ContainerRun, now: number, exitCode = 0, reason?: string): ContainerRun {
  if (run.state !== 'running') return run;
  reason ??= exitCode === 0 ? 'Completed' : 'Error';
  return { ...run, state: 'exited', finishedAt: now, exitCode, reason, simulatedHealth: undefined };
}

/** Without a script, a container that is meant to finish does so at once, and any other runs until it is stopped. */
export function act(run: ContainerRun, script: Script | undefined, now: number): Act {
  if (run.state !== 'running') return { run };
  const { behaviour = {}, since = 0, exits = 0 } = script ?? {};
  const { exitCode, outOfMemory, afterMs = 0, times = Infinity, slowStartMs = 0, unready } = behaviour;
  // Only a container that was running already gets here with this. It is ended so that its image is pulled again.
  if (behaviour.pullError) return { run: exited(run, now, KILLED_BY_SIGKILL) };

  const startedAt = Math.max(run.startedAt, since) + slowStartMs;
  if (slowStartMs > 0 && now < startedAt) return { run: { ...run, simulatedHealth: 'starting' }, changesAt: startedAt };

  const running: ContainerRun = { ...run, simulatedHealth: unready ? 'unready' : undefined };
  if ((outOfMemory || exitCode !== undefined) && exits < times) {
    if (afterMs > 0 && now < startedAt + afterMs) return { run: running, changesAt: startedAt + afterMs };
    const ended = outOfMemory ? exited(run, now, KILLED_BY_SIGKILL, 'OOMKilled') : exited(run, now, exitCode);
    return { run: ended, isScriptedExit: true };
  }
  const goesOn = behaviour.keepsRunning || unready || run.annotations[RUN_ANNOTATIONS.restartPolicy] === 'Always';
  return { run: goesOn ? running : exited(run, now) };
}
