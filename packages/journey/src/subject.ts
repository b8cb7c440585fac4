import {
  CronJobs,
  DaemonSets,
  Deployments,
  Jobs,
  type KubeObject,
  Pods,
  ReplicaSets,
  ReplicationControllers,
  type Resource,
  Services,
  StatefulSets,
  splitApiVersion,
} from '@coracle/api';
import { type Client, discover } from '@coracle/client';

/** What a question is about. It need not exist. */
export interface Subject {
  resource: Resource;
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
}

/** The kinds that travel the whole journey, by short name. They are known without discovery, which may be refused. */
const travellers: Record<string, Resource> = {
  po: Pods,
  svc: Services,
  deploy: Deployments,
  rs: ReplicaSets,
  sts: StatefulSets,
  ds: DaemonSets,
  job: Jobs,
  cj: CronJobs,
  rc: ReplicationControllers,
};

export function is<T extends KubeObject>(resource: Resource<T>, object: KubeObject): object is T {
  return object.kind === resource.kind && object.apiVersion === resource.apiVersion;
}

export const travels = ({ kind, apiVersion }: Pick<Resource, 'kind' | 'apiVersion'>): boolean =>
  Object.values(travellers).some((each) => each.kind === kind && each.apiVersion === apiVersion);

export const groupOf = (resource: Resource): string => splitApiVersion(resource.apiVersion).group;

/** `deployments.apps`. */
export const qualifiedName = (resource: Resource): string =>
  [resource.plural, groupOf(resource)].filter(Boolean).join('.');

export const labelOf = (kind: string, name: string): string => `${kind.toLowerCase()}/${name}`;

export const labelOfObject = ({ kind, metadata }: KubeObject): string => labelOf(kind, metadata.name);

/** Reads `KIND/NAME`, with the kind in any spelling that kubectl takes. */
export async function resolveSubject(client: Client, text: string, namespace: string): Promise<Subject> {
  const [, kind = '', name = ''] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  if (!name) throw new Error(`${JSON.stringify(text)} is not KIND/NAME, such as deployment/web`);
  const isMeant = (resource: Resource, shortNames: readonly string[]) =>
    [resource.kind.toLowerCase(), resource.plural, ...shortNames].some((each) =>
      [each, `${each}.${groupOf(resource)}`, `${each}.${resource.apiVersion.split('/').reverse().join('.')}`].includes(
        kind.toLowerCase(),
      ),
    );
  const resource =
    Object.entries(travellers).find(([shortName, each]) => isMeant(each, [shortName]))?.[1] ??
    (await discover(client)).resources.find((each) => each.preferred && isMeant(each, each.shortNames));
  if (!resource) throw new Error(`the cluster has no kind ${JSON.stringify(kind)}; kubectl api-resources lists them`);
  return { resource, namespace: resource.namespaced ? namespace : '', name };
}
