// What `kubectl explain` says of the built-in types, and the comments on their TypeScript types: after a change here,
// run `npm run schema -- --types-only`. This folder is a script of its own in the bundle (scripts/bundles.js), so it
// imports only types from elsewhere.
import type { TypeSchema } from '@coracle/api/schema';
import { admission } from './admission.ts';
import { apps, replicationControllers } from './apps.ts';
import { authentication, certificates } from './authentication.ts';
import { authorization, rbac } from './authorization.ts';
import { autoscalingV1, autoscalingV2 } from './autoscaling.ts';
import { batch } from './batch.ts';
import { coordination } from './coordination.ts';
import { configuration } from './core/configuration.ts';
import { containerStatus } from './core/container-status.ts';
import { containers } from './core/containers.ts';
import { namespaces } from './core/namespaces.ts';
import { nodes } from './core/nodes.ts';
import { persistentVolumes } from './core/persistent-volumes.ts';
import { placement } from './core/placement.ts';
import { pods } from './core/pods.ts';
import { references } from './core/references.ts';
import { security } from './core/security.ts';
import { services } from './core/services.ts';
import { volumeDrivers } from './core/volume-drivers.ts';
import { volumes } from './core/volumes.ts';
import { devices } from './devices.ts';
import { coreEvents, events } from './events.ts';
import { apiExtensions, apiRegistration } from './extensions.ts';
import { flowControl } from './flow-control.ts';
import type { Descriptions, TypeDescriptions } from './format.ts';
import { meta } from './meta.ts';
import { discovery, networking } from './networking.ts';
import { objectFields } from './recurring.ts';
import { node, policy, scheduling } from './scheduling.ts';
import { storage } from './storage.ts';

export { scalarDescriptions } from './meta.ts';
export { reportSchemas } from './reports.ts';
export { objectFields };

const byPackage: Record<string, Descriptions[]> = {
  'api.admissionregistration.v1': [admission],
  'api.apps.v1': [apps],
  'api.authentication.v1': [authentication],
  'api.authorization.v1': [authorization],
  'api.autoscaling.v1': [autoscalingV1],
  'api.autoscaling.v2': [autoscalingV2],
  'api.batch.v1': [batch],
  'api.certificates.v1': [certificates],
  'api.coordination.v1': [coordination],
  'api.core.v1': [
    configuration,
    containers,
    containerStatus,
    coreEvents,
    namespaces,
    nodes,
    persistentVolumes,
    placement,
    pods,
    references,
    replicationControllers,
    security,
    services,
    volumeDrivers,
    volumes,
  ],
  'api.discovery.v1': [discovery],
  'api.events.v1': [events],
  'api.flowcontrol.v1': [flowControl],
  'api.networking.v1': [networking],
  'api.node.v1': [node],
  'api.policy.v1': [policy],
  'api.rbac.v1': [rbac],
  'api.resource.v1': [devices],
  'api.scheduling.v1': [scheduling],
  'api.storage.v1': [storage],
  'apiextensions-apiserver.pkg.apis.apiextensions.v1': [apiExtensions],
  'apimachinery.pkg.apis.meta.v1': [meta],
  'kube-aggregator.pkg.apis.apiregistration.v1': [apiRegistration],
};

/** What is written in this folder, by each type's name in the schema table. */
export const writtenDescriptions: ReadonlyMap<string, TypeDescriptions> = new Map(
  Object.entries(byPackage).flatMap(([name, files]) =>
    files.flatMap((file) => Object.entries(file)).map(([type, texts]) => [`io.k8s.${name}.${type}`, texts] as const),
  ),
);

/** Adds what is alike for all kinds, and for all lists. */
export function descriptionsOf(name: string, { kinds, fields }: TypeSchema): Partial<TypeDescriptions> {
  const written = writtenDescriptions.get(name);
  if (!kinds) return written ?? {};
  if (!name.endsWith('List') || !fields.items) return { ...objectFields, ...written };
  const kind = name.slice(name.lastIndexOf('.') + 1, -'List'.length);
  return {
    ...objectFields,
    _: `The answer to a request that lists ${kind} objects.`,
    metadata: 'The version to watch from, and the token for the next page.',
    items: `Each ${kind} that matched, as far as this page goes.`,
  };
}
