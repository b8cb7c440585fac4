import {
  ApiError,
  isNotFound,
  type KubeObject,
  type Progress,
  type Resource,
  splitApiVersion,
  TESTING_PATHS,
} from '@coracle/api';
import { type Client, discover } from '@coracle/client';
import type { State } from './compare.ts';

/** As kubectl names it: `pods`, `deployments.apps`. */
export function nameOf({ apiVersion, plural }: Resource): string {
  const { group } = splitApiVersion(apiVersion);
  return group ? `${plural}.${group}` : plural;
}

/** Reads all of a cluster's objects, since a fault may make the operator write a kind that it otherwise leaves alone. */
export class StateReader {
  readonly #client: Client;
  readonly #lists = new Map<string, { version: string | undefined; objects: KubeObject[] }>();
  #served: { definitions: string | undefined; resources: Resource[] } | undefined;

  constructor(client: Client) {
    this.#client = client.with({ omitManagedFields: true, onWarning() {} });
  }

  /** Only the resources that were written since the last time are listed again. */
  async read(): Promise<State> {
    const { versions } = await this.#client.request<Progress>('POST', TESTING_PATHS.progress);
    const resources = await this.#resources(versions['customresourcedefinitions.apiextensions.k8s.io']);
    const entries = resources.map(async (resource) => {
      const name = nameOf(resource);
      const [known, version] = [this.#lists.get(name), versions[name]];
      const objects = known && known.version === version ? known.objects : await this.#list(resource);
      this.#lists.set(name, { version, objects });
      return [name, objects] as const;
    });
    return new Map(await Promise.all(entries));
  }

  /** The operator or a file may define a kind. */
  async #resources(definitions: string | undefined): Promise<Resource[]> {
    if (!this.#served || this.#served.definitions !== definitions) {
      const { resources, failed } = await discover(this.#client);
      // An aggregated server cannot run on a simulated node. Anything else that fails has only met a stall.
      if ([...failed.values()].some((error) => !(error instanceof ApiError))) return this.#resources(definitions);
      const stored = resources.filter(({ preferred, verbs }) => preferred && verbs.includes('watch'));
      this.#served = { definitions, resources: stored };
    }
    return this.#served.resources;
  }

  async #list(resource: Resource): Promise<KubeObject[]> {
    try {
      return (await this.#client.list(resource)).items;
    } catch (error) {
      if (isNotFound(error)) return [];
      throw error;
    }
  }
}
