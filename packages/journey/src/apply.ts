import { ApiError, type Draft, isNotFound, type KubeObject, type Resource } from '@coracle/api';
import { type Client, pause, resourcesOf } from '@coracle/client';
import type { Diagnosis } from './diagnosis.ts';
import { withoutSecretValues } from './secret-values.ts';
import type { Subject } from './subject.ts';
import { FIELD_MANAGER, takeOver } from './take-over.ts';
import { explainError } from './why.ts';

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

/** Helm runs these only for `helm test`, or on a deletion or a rollback, yet `helm template` prints them with the rest. */
export function idleHelmHook({ metadata }: Manifest): string | undefined {
  const hooks = metadata?.annotations?.['helm.sh/hook'];
  const isIdle = (hook: string) =>
    /^(test(-success|-failure)?|(pre|post)-(delete|rollback))$/.test(hook.trim().toLowerCase());
  return typeof hooks === 'string' && hooks.split(',').every(isIdle) ? hooks : undefined;
}
