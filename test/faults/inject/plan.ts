import { pause } from '@coracle/client';
import { type History, now } from '../history.ts';
import type { Random } from '../random.ts';
import { readVolumes } from '../record/volume-contents.ts';
import { acts, type Fault, type Scene } from './faults.ts';

export interface PlanOptions {
  /** A name that is given twice is injected twice. */
  faults: readonly string[];
  /** Multiplies how long each fault, and the calm before it, lasts. */
  scale: number;
}

interface Step {
  name: string;
  fault: Fault;
  calmMs: number;
  lastsMs: number;
}

export function planLane(lane: Record<string, Fault>, random: Random, { faults, scale }: PlanOptions): Step[] {
  return random.shuffle(faults).flatMap((name) => {
    const fault = lane[name];
    if (!fault) return [];
    const [calmMs, lastsMs] = [random.between(500, 2000), random.between(200, fault.longestMs ?? 6000)];
    return { name, fault, calmMs: calmMs * scale, lastsMs: lastsMs * scale };
  });
}

/** Resolves once every fault has been injected and healed. */
export async function injectFaults(scene: Scene, options: PlanOptions, history: History): Promise<void> {
  async function follow(lane: Record<string, Fault>): Promise<void> {
    const random = scene.random.fork(Object.keys(lane).join());
    for (const [index, { name, fault, calmMs, lastsMs }] of planLane(lane, random, options).entries()) {
      await pause(calmMs);
      const own = { ...scene, random: random.fork(index) };
      const injected = { name, target: fault.aim(own), began: now(), ended: Infinity };
      history.faults.push(injected);
      const heal = await fault.inject(own, injected.target);
      await pause(lastsMs);
      await heal();
      injected.ended = now();
      readVolumes(scene.cluster, history, `after ${name}`);
    }
  }
  for (const lanes of acts) await allEnded(lanes.map(follow));
}

/** Like `Promise.all`, but nothing is still at work on the cluster when it rejects. */
export async function allEnded(tasks: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(tasks)) if (result.status === 'rejected') throw result.reason;
}
