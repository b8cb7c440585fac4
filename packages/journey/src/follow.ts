// What `coracle apply` does once the objects are stored: it looks at each again and again, until there is a verdict.
import { hasReached, isNotFound, type KubeObject } from '@coracle/api';
import { type Client, childAbort, pause } from '@coracle/client';
import type { Applied } from './apply.ts';
import { diagnose, podsAround } from './diagnose/diagnose.ts';
import type { Diagnosis } from './diagnosis.ts';
import { lookCloser } from './observe/closer-look.ts';
import { type Facts, gatherFacts, groupBy } from './observe/facts.ts';
import { LiveSource } from './observe/source.ts';
import { travels } from './subject.ts';
import { withLogs } from './why.ts';

export interface FollowOptions {
  signal: AbortSignal;
  timeoutMs: number;
  /** Called with each new look at an object. */
  onProgress(diagnosis: Diagnosis): void;
  /** These are stuck in a way that may pass, and are followed further. Called once for each object and step. */
  onTrouble(diagnoses: Diagnosis[]): void;
  /** It is followed no further. */
  onDeleted(object: KubeObject): void;
}

interface Journey extends Applied {
  appliedAt: number;
  diagnosis?: Diagnosis;
  /** When the diagnosis came to its present state. */
  since: number;
  /** How long it must be healthy before that is believed. */
  provingMs: number;
  /** What the last closer look was taken for, and when. */
  closerLook?: { basis: string; at: number; hasFailed: boolean };
  toldSteps: Set<string | null>;
}

/** Trouble often passes in a moment: a claim is bound, a ConfigMap arrives. It must last this long to count. */
const STUCK_FOR_MS = 3000;

/** Without a probe, a container is Ready the moment it starts, even one that is about to crash. */
const UNPROBED_FOR_MS = 1000;

/** A node that fails to list a pod's sockets is asked again for this long. Then they count as not checked. */
const UNANSWERED_FOR_MS = 15_000;

const LOOK_EVERY_MS = { atMost: 20, atLeast: 250 };
/** Sockets cannot be watched, so they are asked for again, more seldom as time goes by. */
const CLOSER_LOOK_EVERY_MS = { atFirst: 250, atLast: 2000 };

/** Follows the workloads, pods and Services among these until all serve, one cannot heal by itself, or time is up. */
export async function follow(
  client: Client,
  applied: readonly Applied[],
  options: FollowOptions,
): Promise<Diagnosis[]> {
  const scope = childAbort(options.signal);
  const source = new LiveSource(client, scope.signal);
  const deadline = Date.now() + options.timeoutMs;
  const travellers = applied.filter(({ resource }) => travels(resource));
  const journeys = new Set(
    travellers.map(
      (each): Journey => ({ ...each, appliedAt: Date.now(), since: 0, provingMs: 0, toldSteps: new Set() }),
    ),
  );
  try {
    for (;;) {
      const changed = childAbort(scope.signal);
      source.onChange = () => changed.abort();
      for (const journey of journeys) {
        const latest = await refresh(client, source, journey);
        if (latest) journey.object = latest;
        else if (journeys.delete(journey)) options.onDeleted(journey.object);
      }
      for (const [namespace = '', some] of groupBy(journeys, ({ object }) => object.metadata.namespace))
        await look(client, some, await gatherFacts(source, namespace));

      const all = [...journeys];
      for (const diagnosis of diagnosesOf(all)) options.onProgress(diagnosis);
      if (isOver(all) || Date.now() > deadline)
        return await Promise.all(diagnosesOf(all).map((each) => withLogs(client, each)));
      const news = all.filter(
        (each) => isStuck(each) && !isLost(each) && !each.toldSteps.has(each.diagnosis?.step ?? null),
      );
      if (news.length > 0) {
        // A Service that came to the same trouble a moment after its workload is told with it.
        const echoes = all.filter(
          ({ diagnosis }) => diagnosis?.stuck && news.some((each) => causeOf(each.diagnosis) === causeOf(diagnosis)),
        );
        for (const { toldSteps, diagnosis } of echoes) toldSteps.add(diagnosis?.step ?? null);
        options.onTrouble(await Promise.all(diagnosesOf(echoes).map((each) => withLogs(client, each))));
      }
      await Promise.all([pause(LOOK_EVERY_MS.atMost), pause(LOOK_EVERY_MS.atLeast, changed.signal)]);
      changed.abort();
      scope.signal.throwIfAborted();
    }
  } finally {
    scope.abort();
  }
}

const diagnosesOf = (journeys: readonly Journey[]) => journeys.flatMap(({ diagnosis }) => diagnosis ?? []);
const causeOf = (diagnosis?: Diagnosis) =>
  `${diagnosis?.namespace} ${diagnosis?.findings[0]?.cause?.summary ?? diagnosis?.subject}`;

/** A failure from before the apply may be just what the apply has mended. Events give their time in whole seconds. */
const isFinal = ({ stuck, findings }: Diagnosis, appliedAt: number) =>
  stuck && findings.every(({ isFinal, failedAt = appliedAt }) => isFinal && failedAt + 1000 > appliedAt);

const isHealthy = ({ diagnosis, since, provingMs, closerLook }: Journey) =>
  diagnosis?.healthy && Date.now() - since >= (closerLook?.hasFailed ? UNANSWERED_FOR_MS : provingMs);
const isStuck = ({ diagnosis, since }: Journey) => diagnosis?.stuck && Date.now() - since >= STUCK_FOR_MS;
const isLost = (journey: Journey) =>
  isStuck(journey) && journey.diagnosis && isFinal(journey.diagnosis, journey.appliedAt);

/** Once one is lost the verdict is sure, but those that are on their way may still add to the report. */
function isOver(journeys: readonly Journey[]): boolean {
  if (journeys.every(isHealthy)) return true;
  return journeys.some(isLost) && journeys.every((each) => isHealthy(each) || isStuck(each));
}

/** The lists say when an object seems to have arrived or to be stuck. Only then is the closer look worth its requests. */
async function look(client: Client, journeys: readonly Journey[], facts: Facts): Promise<void> {
  const due = [];
  for (const journey of journeys) {
    const { object, diagnosis: last, closerLook } = journey;
    const pods = podsAround(object, facts);
    const glance = diagnose(object, facts);
    const isUnprobed = pods.some(
      ({ spec, status }) => status.phase === 'Running' && spec.containers.some((each) => !each.readinessProbe),
    );
    journey.provingMs = isUnprobed ? UNPROBED_FOR_MS : 0;
    if (!glance.healthy && !glance.stuck) {
      record(journey, glance);
      journey.closerLook = undefined;
      continue;
    }
    const basis = JSON.stringify([glance.reason, glance.healthy && glance.steps]);
    const { atFirst, atLast } = CLOSER_LOOK_EVERY_MS;
    const interval = Math.min(Math.max(atFirst, (Date.now() - journey.since) / 4), atLast);
    const isFresh =
      closerLook?.basis === basis &&
      ((last?.healthy && !closerLook.hasFailed) || Date.now() - closerLook.at < interval);
    if (!isFresh) due.push({ journey, object, pods, basis });
  }
  if (due.length === 0) return;
  const closer = await lookCloser(client, due, facts);
  for (const { journey, object, pods, basis } of due) {
    record(journey, diagnose(object, closer));
    const hasFailed = pods.some(({ metadata }) => 'mayPass' in (closer.sockets.get(metadata.uid) ?? {}));
    journey.closerLook = { basis, at: Date.now(), hasFailed };
  }
}

function record(journey: Journey, diagnosis: Diagnosis): void {
  const stateOf = (each?: Diagnosis) => each && [each.stuck, each.step, isFinal(each, journey.appliedAt)].join();
  if (stateOf(diagnosis) !== stateOf(journey.diagnosis)) journey.since = Date.now();
  journey.diagnosis = diagnosis;
}

/** The latest version, but never one from before the apply. */
async function refresh(
  client: Client,
  source: LiveSource,
  { resource, object }: Applied,
): Promise<KubeObject | undefined> {
  const { namespace = '', uid } = object.metadata;
  const followed = await source.list(resource, namespace).catch(() => []);
  const cached = followed.find(({ metadata }) => metadata.uid === uid);
  if (hasReached(cached?.metadata.resourceVersion, object)) return cached;
  const stored = await client.get(resource, object.metadata).catch((error) => {
    // Its whole kind may have been deleted.
    if (!isNotFound(error)) throw error;
  });
  // A Job may be deleted the moment it finishes, before its last status is seen.
  return stored?.metadata.uid === uid ? stored : undefined;
}
