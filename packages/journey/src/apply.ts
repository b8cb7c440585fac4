import { ApiError, type Draft, hasReached, isNotFound, type KubeObject, type Resource } from '@coracle/api';
import { type Client, childAbort, pause, resourcesOf } from '@coracle/client';
import { diagnose, podsAround } from './diagnose/diagnose.ts';
import type { Diagnosis } from './diagnosis.ts';
import { type Facts, gatherFacts } from './observe/facts.ts';
import { LiveSource } from './observe/source.ts';
import { withoutSecretValues } from './secret-values.ts';
import { type Subject, travels } from './subject.ts';
import { FIELD_MANAGER, takeOver } from './take-over.ts';
import { explainError, explainObject } from './why.ts';

export type Manifest = Draft<KubeObject> & Pick<KubeObject, 'apiVersion' | 'kind'>;

export interface Applied {
  resource: Resource;
  object: KubeObject;
}

/** How long a kind that a CustomResourceDefinition has just declared may take to be served. */
const NEW_KIND_MS = 5000;

/** Applies manifests one at a time, on the server and by force, as the field manager `coracle`. */
export class Applier {
  readonly #client: Client;
  readonly #namespace: string;
  readonly #served = new Map<string, Resource[]>();
  #kindsExpectedUntil = 0;

  constructor(client: Client, defaultNamespace: string) {
    this.#client = client;
    this.#namespace = defaultNamespace;
  }

  /** Throws for what is plain before anything is applied. `earlier` may declare the kind. */
  async check(manifest: Manifest, earlier: readonly Manifest[]): Promise<void> {
    if (!manifest.metadata?.name) throw new Error(`this ${manifest.kind} has no metadata.name`);
    if (earlier.some(({ kind }) => kind === 'CustomResourceDefinition' || kind === 'APIService')) return;
    // The apply meets a refusal again, and explains it.
    await this.#resourceOf(manifest).catch((error) => error instanceof ApiError || Promise.reject(error));
  }

  /** A refusal comes back as its diagnosis. */
  async apply(manifest: Manifest): Promise<Applied | Diagnosis> {
    const { apiVersion, kind, metadata: { name = '' } = {} } = manifest;
    const namespace = manifest.metadata?.namespace || this.#namespace;
    const subject: Subject = { resource: { apiVersion, kind, plural: '', namespaced: true }, namespace, name };
    try {
      const resource = await this.#resourceOf(manifest);
      Object.assign(subject, { resource, namespace: resource.namespaced ? namespace : '' });
      const draft = { ...manifest, metadata: { ...manifest.metadata, namespace: subject.namespace || undefined } };
      // A manifest that names a version would conflict with the take-over.
      if (!draft.metadata.resourceVersion) await takeOver(this.#client, resource, subject);
      const object = await this.#client.apply(resource, draft, {
        fieldManager: FIELD_MANAGER,
        force: true,
        fieldValidation: 'Strict',
      });
      if (kind === 'CustomResourceDefinition') this.#kindsExpectedUntil = Date.now() + NEW_KIND_MS;
      return { resource, object };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return withoutSecretValues(await explainError(this.#client, error, 'patch', subject), manifest);
    }
  }

  async #resourceOf({ apiVersion, kind }: Manifest): Promise<Resource> {
    const known = () => this.#served.get(apiVersion)?.find((resource) => resource.kind === kind);
    for (let resource = known(); ; ) {
      if (resource) return resource;
      const served = await resourcesOf(this.#client, apiVersion).catch((error) =>
        isNotFound(error) ? [] : Promise.reject(error),
      );
      this.#served.set(apiVersion, served);
      resource = known();
      if (resource) continue;
      if (Date.now() > this.#kindsExpectedUntil) throw new Error(`the cluster serves no kind ${kind} in ${apiVersion}`);
      await pause(50);
    }
  }
}

export interface FollowOptions {
  signal: AbortSignal;
  timeoutMs: number;
  /** Called with each new look at an object. */
  onProgress(diagnosis: Diagnosis): void;
  /** It is followed no further. */
  onDeleted(object: KubeObject): void;
}

/** Trouble often passes by itself: a claim is bound, a ConfigMap arrives. It must last this long to count. */
const STUCK_FOR_MS = 3000;

/** Without a probe, a container is Ready the moment it starts, even one that is about to crash. */
const UNPROBED_FOR_MS = 1000;

const LOOK_EVERY_MS = { atMost: 20, atLeast: 250 };

/** Follows the workloads, pods and Services among these until each serves or is stuck, or time is up. */
export async function follow(
  client: Client,
  applied: readonly Applied[],
  options: FollowOptions,
): Promise<Diagnosis[]> {
  const scope = childAbort(options.signal);
  const source = new LiveSource(client, scope.signal);
  const deadline = Date.now() + options.timeoutMs;
  const travellers = applied
    .filter(({ resource }) => travels(resource))
    .map((each) => ({ ...each, state: '', since: 0 }));
  const journeys = new Set(travellers);
  try {
    for (;;) {
      const changed = childAbort(scope.signal);
      source.onChange = () => changed.abort();
      const facts = new Map<string, Facts>();
      const looks = [];
      for (const journey of journeys) {
        const { namespace = '' } = journey.object.metadata;
        const around = facts.get(namespace) ?? (await gatherFacts(source, namespace));
        facts.set(namespace, around);
        const latest = await refresh(client, source, journey);
        if (!latest) {
          journeys.delete(journey);
          options.onDeleted(journey.object);
          continue;
        }
        journey.object = latest;
        const diagnosis = diagnose(journey.object, around);
        options.onProgress(diagnosis);
        const state = diagnosis.healthy ? 'healthy' : `${diagnosis.stuck} ${diagnosis.step}`;
        if (state !== journey.state) Object.assign(journey, { state, since: Date.now() });
        looks.push({
          ...journey,
          around,
          isOver: Date.now() - journey.since >= mustLastMs(diagnosis, journey.object, around),
        });
      }
      if (looks.every(({ isOver }) => isOver) || Date.now() > deadline) {
        return await Promise.all(looks.map(({ object, around }) => explainObject(client, object, around)));
      }
      await Promise.all([pause(LOOK_EVERY_MS.atMost), pause(LOOK_EVERY_MS.atLeast, changed.signal)]);
      changed.abort();
      scope.signal.throwIfAborted();
    }
  } finally {
    scope.abort();
  }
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
  const stored = await client.find(resource, object.metadata);
  // A Job may be deleted the moment it finishes, before its last status is seen.
  return stored?.metadata.uid === uid ? stored : undefined;
}

function mustLastMs({ healthy, stuck }: Diagnosis, object: KubeObject, facts: Facts): number {
  if (!healthy) return stuck ? STUCK_FOR_MS : Number.POSITIVE_INFINITY;
  const isUnprobed = podsAround(object, facts).some(
    ({ spec, status }) => status.phase === 'Running' && spec.containers.some((container) => !container.readinessProbe),
  );
  return isUnprobed ? UNPROBED_FOR_MS : 0;
}
