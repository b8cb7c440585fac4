// Every verb, on each kind whose verbs a conformance test has gone through since Kubernetes 1.29.
import {
  ConfigMaps,
  CSINodes,
  FlowSchemas,
  IPAddresses,
  type KubeObject,
  Nodes,
  PersistentVolumeClaims,
  PersistentVolumes,
  PriorityLevelConfigurations,
  type Resource,
  ServiceCIDRs,
  StorageClasses,
  ValidatingAdmissionPolicies,
  ValidatingAdmissionPolicyBindings,
  VolumeAttachments,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import { clusterTest, eventually, until } from '../support/index.ts';

const test = clusterTest({ without: ['scheduler'] }).concurrent;

interface Sample {
  resource: Resource;
  body: object;
  names?: [string, string];
  /** A change beyond the metadata, as a merge patch. */
  change?: object;
  /** One to patch in, and one to replace it with. */
  statuses?: [object, object];
}

const condition = (type: string) => ({
  conditions: [
    { type, status: 'False', reason: 'Asked', message: 'by a test', lastTransitionTime: '2025-01-01T00:00:00Z' },
  ],
});
const conditions: Sample['statuses'] = [condition('Patched'), condition('Replaced')];
const storage = { accessModes: ['ReadWriteOnce'] };

const samples: Sample[] = [
  {
    resource: FlowSchemas,
    body: {
      spec: {
        matchingPrecedence: 10_000,
        priorityLevelConfiguration: { name: 'global-default' },
        rules: [
          {
            subjects: [{ kind: 'User', user: { name: 'nobody' } }],
            nonResourceRules: [{ verbs: ['*'], nonResourceURLs: ['*'] }],
          },
        ],
      },
    },
    change: { spec: { matchingPrecedence: 9000 } },
    statuses: conditions,
  },
  {
    resource: PriorityLevelConfigurations,
    body: { spec: { type: 'Limited', limited: { nominalConcurrencyShares: 1, limitResponse: { type: 'Reject' } } } },
    change: { spec: { limited: { nominalConcurrencyShares: 3 } } },
    statuses: conditions,
  },
  {
    resource: ValidatingAdmissionPolicies,
    body: {
      spec: {
        matchConstraints: {
          resourceRules: [
            { operations: ['CREATE'], apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'] },
          ],
        },
        validations: [{ expression: 'object.spec.replicas < 9' }],
      },
    },
    change: { spec: { failurePolicy: 'Ignore' } },
    statuses: conditions,
  },
  {
    resource: ValidatingAdmissionPolicyBindings,
    body: { spec: { policyName: 'absent', validationActions: ['Deny'] } },
    change: { spec: { validationActions: ['Warn'] } },
  },
  {
    resource: PersistentVolumes,
    body: {
      spec: {
        ...storage,
        storageClassName: 'unclaimed',
        capacity: { storage: '1Gi' },
        csi: { driver: 'example.com', volumeHandle: 'a' },
      },
    },
    statuses: [
      { phase: 'Available', reason: 'Patched', message: 'once' },
      { phase: 'Available', reason: 'Replaced', message: 'twice' },
    ],
  },
  {
    resource: PersistentVolumeClaims,
    body: { spec: { ...storage, storageClassName: 'unserved', resources: { requests: { storage: '1Gi' } } } },
    statuses: conditions,
  },
  { resource: StorageClasses, body: { provisioner: 'example.com/none' } },
  { resource: CSINodes, body: { spec: { drivers: null } } },
  {
    resource: VolumeAttachments,
    body: { spec: { attacher: 'example.com', nodeName: 'absent', source: { persistentVolumeName: 'absent' } } },
    statuses: [{ attached: true }, { attached: false }],
  },
  {
    resource: Nodes,
    body: {
      spec: { unschedulable: true },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    },
  },
  { resource: ConfigMaps, body: { data: { colour: 'red' } }, change: { data: { colour: 'blue' } } },
  {
    resource: IPAddresses,
    names: ['255.255.255.255', 'fe80::1:2'],
    body: { spec: { parentRef: { group: 'example', resource: 'gateways', namespace: 'absent', name: 'edge' } } },
  },
  { resource: ServiceCIDRs, body: { spec: { cidrs: ['198.18.30.0/24'] } } },
];

/** Replaces the object with a changed copy. A controller may write to it in between. */
function replace(
  client: Client,
  resource: Resource,
  name: KubeObject['metadata'],
  fields: (object: KubeObject) => object,
  subresource?: string,
) {
  return eventually(async () => {
    const object = await client.get(resource, name);
    return client.update(resource, { ...object, ...fields(object) }, { subresource });
  });
}

for (const { resource, body, names = ['first', 'second'], change = {}, statuses } of samples) {
  test(`${resource.plural} can be created, read, watched, changed and deleted`, async ({
    client,
    namespace: own,
    expect,
  }) => {
    const namespace = resource.namespaced ? own : undefined;
    const selection = { namespace, labelSelector: `test=${own}` };
    const listed = async () => (await client.list(resource, selection)).items.map(({ metadata }) => metadata.name);
    const create = (name: string) =>
      client.create(resource, { metadata: { namespace, name, labels: { test: own } }, ...body });
    const [{ metadata }] = await Promise.all(names.map(create));
    expect((await client.get(resource, metadata)).metadata.uid).toBe(metadata.uid);
    const list = await client.list(resource, selection);
    expect(list.items).toHaveLength(2);

    const patch = { metadata: { annotations: { step: 'patched' } }, ...change };
    expect(await client.patch(resource, metadata, patch)).toMatchObject(patch);
    const annotated = (object: KubeObject) => ({ metadata: { ...object.metadata, annotations: { step: 'replaced' } } });
    expect(await replace(client, resource, metadata, annotated)).toMatchObject({
      metadata: { annotations: { step: 'replaced' } },
    });
    const steps = new Set<string>();
    for await (const { type, object } of client.watch(resource, {
      ...selection,
      resourceVersion: list.metadata.resourceVersion,
    })) {
      const step = object.metadata.annotations?.step;
      expect(type).toBe('MODIFIED');
      if (step && steps.add(step).has('replaced')) break;
    }
    expect([...steps]).toEqual(['patched', 'replaced']);

    await client.delete(resource, metadata);
    await client.deleteCollection(resource, { ...selection, fieldSelector: `metadata.name=${names[1]}` });
    await eventually(async () => expect(await listed()).toEqual([]));
  });

  if (!statuses) continue;
  test(`the status of ${resource.plural} can be read, patched and replaced`, async ({ client, namespace, expect }) => {
    const [patched, replaced] = statuses;
    const name = { namespace: resource.namespaced ? namespace : undefined, name: 'with-status' };
    const { metadata } = await client.create(resource, { metadata: name, ...body });
    expect(await client.subresource('GET', resource, metadata, 'status')).toMatchObject({
      kind: resource.kind,
      metadata: { uid: metadata.uid },
    });
    expect(await client.patch(resource, metadata, { status: patched }, { subresource: 'status' })).toMatchObject({
      status: patched,
    });
    expect(await replace(client, resource, metadata, () => ({ status: replaced }), 'status')).toMatchObject({
      status: replaced,
    });
  });
}

test("a message in a volume's status outlasts the controller's next look, and goes with its phase", async ({
  client,
  namespace,
  expect,
}) => {
  const spec = { ...storage, storageClassName: namespace, capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
  const { metadata } = await client.create(PersistentVolumes, { metadata: { name: namespace }, spec });
  const reaches = (phase: string) =>
    until(async () => (await client.get(PersistentVolumes, metadata)).status.phase === phase);
  await reaches('Available');
  const noted = await client.patch(
    PersistentVolumes,
    metadata,
    { status: { message: 'checked' } },
    { subresource: 'status' },
  );
  await client.create(PersistentVolumeClaims, {
    metadata: { namespace, name: 'data' },
    spec: { ...storage, storageClassName: namespace, resources: { requests: { storage: '1Gi' } } },
  });
  await reaches('Bound');
  const selection = { fieldSelector: `metadata.name=${namespace}`, resourceVersion: noted.metadata.resourceVersion };
  for await (const {
    object: { status },
  } of client.watch(PersistentVolumes, selection)) {
    expect(status.message).toBe(status.phase === 'Available' ? 'checked' : undefined);
    if (status.phase === 'Bound') break;
  }
});
