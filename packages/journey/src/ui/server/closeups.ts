// Sockets and the scheduler's verdicts cannot be watched, and cost a request for each pod. So the list asks about a few
// objects at a time, in the background, and remembers the answers.
import { Ingresses, isPodReady, type KubeObject, type Placement, type Pod, Services } from '@coracle/api';
import { type Client, pause } from '@coracle/client';
import { podsAround } from '../../diagnose/diagnose.ts';
import type { Diagnosis } from '../../diagnosis.ts';
import { type Focus, lookCloser } from '../../observe/closer-look.ts';
import { type Facts, groupBy } from '../../observe/facts.ts';
import type { Sockets } from '../../observe/sockets.ts';
import { is } from '../../subject.ts';

/** The objects of one namespace. */
interface Group {
  objects: readonly KubeObject[];
  facts: Facts;
}

const PODS_PER_SECOND = 20;
const MAX_PODS_AT_ONCE = 60;
/** `lookCloser` asks no more pods than this for one object. */
const MAX_PODS_PER_OBJECT = 10;
const AGAIN_MS = { healthy: 15_000, otherwise: 2000 };
/** A survey waits this long for the answers. Those that come later serve the next. */
const WAIT_MS = 300;
const FORGET_MS = 15 * 60_000;
/** A node that has answered as lately as this is not silent, whatever its clock says. */
const ANSWER_STANDS_MS = 5000;

/** What listened in one run of a pod's containers says nothing of the next. */
const runOf = (pod: Pod) =>
  [pod.metadata.uid, isPodReady(pod), pod.status.containerStatuses?.map(({ restartCount }) => restartCount)].join();

export class Closeups {
  readonly #client: Client;
  /** By the object's uid. */
  readonly #looks = new Map<string, { at: number; runs: string; tlsSecrets?: Facts['tlsSecrets'] }>();
  /** By `runOf`. */
  readonly #answers = new Map<string, { at: number; sockets?: Sockets; placement?: Placement }>();
  /** The uids of the objects whose last verdict was not healthy, with its time. */
  readonly #troubled = new Map<string, { at: number }>();
  #lastAskedAt = Number.NEGATIVE_INFINITY;
  #isAsking = false;

  constructor(client: Client) {
    this.#client = client;
  }

  note({ metadata: { uid } }: KubeObject, { healthy }: Diagnosis): void {
    if (healthy) this.#troubled.delete(uid);
    else this.#troubled.set(uid, { at: performance.now() });
  }

  async renew(groups: readonly Group[]): Promise<void> {
    if (this.#isAsking) return;
    const now = performance.now();
    for (const memory of [this.#looks, this.#answers, this.#troubled]) {
      for (const [key, { at }] of memory) if (at < now - FORGET_MS) memory.delete(key);
    }
    let allowance = Math.min(((now - this.#lastAskedAt) / 1000) * PODS_PER_SECOND, MAX_PODS_AT_ONCE);
    const chosen = this.#due(groups, now).filter(({ pods }) => {
      const isAffordable = allowance > 0;
      allowance -= Math.min(Math.max(pods.length, 1), MAX_PODS_PER_OBJECT);
      return isAffordable;
    });
    if (chosen.length === 0) return;
    this.#isAsking = true;
    this.#lastAskedAt = now;
    // If the API server is away, the survey itself says so, and these objects stay due.
    const asking = Promise.allSettled(
      [...groupBy(chosen, ({ facts }) => facts)].map(([facts, focus]) => this.#ask(focus, facts)),
    ).then(() => {
      this.#isAsking = false;
    });
    await Promise.race([asking, pause(WAIT_MS)]);
  }

  addTo({ objects, facts }: Group): Facts {
    const sockets = new Map<string, Sockets>();
    const placements = new Map<string, Placement>();
    const silences = new Map(facts.silences);
    for (const pod of facts.pods ?? []) {
      const answer = this.#answers.get(runOf(pod));
      if (answer?.placement) placements.set(pod.metadata.uid, answer.placement);
      if (!answer?.sockets) continue;
      sockets.set(pod.metadata.uid, answer.sockets);
      const hasAnswered = 'sockets' in answer.sockets && answer.at > performance.now() - ANSWER_STANDS_MS;
      if (hasAnswered) silences.delete(pod.spec.nodeName ?? '');
    }
    const looks = objects.flatMap((object) => (is(Ingresses, object) && this.#looks.get(object.metadata.uid)) || []);
    const tlsSecrets = new Map(looks.sort((a, b) => a.at - b.at).flatMap((look) => [...(look.tlsSecrets ?? [])]));
    return { ...facts, sockets, placements, silences, tlsSecrets };
  }

  /** The longest overdue first, so that every object has its turn. */
  #due(groups: readonly Group[], now: number) {
    const candidates = groups.flatMap(({ objects, facts }) =>
      objects.flatMap((object) => {
        const { uid } = object.metadata;
        const isTroubled = this.#troubled.has(uid);
        if (!isTroubled && !is(Services, object) && !is(Ingresses, object)) return [];
        const pods = podsAround(object, facts);
        if (pods.length === 0 && !is(Ingresses, object)) return [];
        const look = this.#looks.get(uid);
        const standsMs = isTroubled ? AGAIN_MS.otherwise : AGAIN_MS.healthy;
        // Trouble is counted as waiting faster, or it would stand in line behind thousands that are well.
        const urgency = look?.runs === pods.map(runOf).join() ? (now - look.at) / standsMs : Number.MAX_VALUE;
        return urgency >= 1 ? { object, pods, facts, urgency } : [];
      }),
    );
    return candidates.sort((a, b) => b.urgency - a.urgency);
  }

  async #ask(focus: readonly Focus[], facts: Facts): Promise<void> {
    const { sockets, placements, tlsSecrets } = await lookCloser(this.#client, focus, facts);
    const at = performance.now();
    for (const { object, pods } of focus) {
      this.#looks.set(object.metadata.uid, { at, runs: pods.map(runOf).join(), tlsSecrets });
      for (const pod of pods) {
        const { uid } = pod.metadata;
        this.#answers.set(runOf(pod), { at, sockets: sockets.get(uid), placement: placements.get(uid) });
      }
    }
  }
}
