// The commands that change objects. They play the user, and each component that a transcript does not start.
import { type Draft, type KubeObject, type Pod, Pods, ReplicaSets, type Resource, timestamp } from '@coracle/api';
import { readYaml } from '@coracle/api/yaml';
import type { Client } from '@coracle/client';
import type { Step } from './format.ts';
import { kindNamed } from './kinds.ts';

export interface Target {
  readonly client: Client;
  readonly resource: Resource;
  readonly metadata: { readonly namespace?: string; readonly name: string };
}

const STATUS = { subresource: 'status', strategic: true };

/** A command applies to each `kind/name` among its words. The other words are its options. */
type Command = (target: Target, options: string[], input: Record<string, object | undefined>) => Promise<unknown>;

const COMMANDS: Record<string, Command> = {
  async create({ client, resource, metadata }, _, input) {
    const spec = { ...usualSpec(resource.kind, metadata.name), ...input.spec };
    await client.create(resource, {
      ...input,
      metadata: { ...metadata, ...input.metadata },
      spec,
    } as Draft<KubeObject>);
  },

  patch: ({ client, resource, metadata }, _, input) =>
    client.patch(resource, metadata, input, input.status ? STATUS : { strategic: true }),

  'set-image'({ client, resource, metadata }, [image]) {
    const spec = { containers: [{ name: 'main', image }] };
    const patch: object = resource.kind === 'Pod' ? { spec } : { spec: { template: { spec } } };
    return client.patch(resource, metadata, patch, { strategic: true });
  },

  delete: ({ client, resource, metadata }, [when]) =>
    client.delete(resource, metadata, { gracePeriodSeconds: when === 'now' ? 0 : undefined }),

  /** `ready replicaset/NAME 1/3` is its controller's report, and `ready pod/NAME` that of the pod's node. */
  async ready(target, [fraction = '']) {
    if (target.resource.kind === 'Pod') {
      const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp() }];
      return reportPod(target, { phase: 'Running', conditions });
    }
    const set = await target.client.get(ReplicaSets, target.metadata);
    const [ready, replicas = 0] = fraction.split('/').map(Number);
    const observedGeneration = set.metadata.generation;
    const status = { observedGeneration, replicas, readyReplicas: ready, availableReplicas: ready };
    return target.client.updateStatus(ReplicaSets, { ...set, status });
  },

  unready: (target) =>
    reportPod(target, { conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: timestamp() }] }),

  exit(target, [code]) {
    const state = { terminated: { exitCode: Number(code), finishedAt: timestamp() } };
    return reportPod(target, {
      phase: code === '0' ? 'Succeeded' : 'Failed',
      conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: timestamp() }],
      containerStatuses: [{ name: 'main', state }],
    });
  },
};

/** A pod runs only on a node, so one that has none is bound first. */
async function reportPod({ client, metadata }: Target, status: Draft<Pod['status']>): Promise<void> {
  const { spec } = await client.get(Pods, metadata);
  const body = { apiVersion: 'v1', kind: 'Binding', metadata, target: { name: 'node-1' } };
  if (!spec.nodeName) await client.subresource('POST', Pods, metadata, 'binding', { body });
  await client.patch(Pods, metadata, { status }, STATUS);
}

/** What `kubectl create` would fill in: one container, and a selector for the label `app`. */
function usualSpec(kind: string, app: string): object {
  const containers = [{ name: 'main', image: 'app:1' }];
  if (kind === 'Pod') return { containers };
  if (kind === 'Job') return { template: { spec: { containers, restartPolicy: 'Never' } } };
  if (!['Deployment', 'ReplicaSet', 'StatefulSet'].includes(kind)) return {};
  return { selector: { matchLabels: { app } }, template: { metadata: { labels: { app } }, spec: { containers } } };
}

export async function changeObjects(client: Client, namespace: string, { command, words, input }: Step) {
  const run = COMMANDS[command];
  if (!run) throw new Error(`there is no command ${JSON.stringify(command)}`);
  const isReference = (word: string) => /^[a-z]+\//.test(word);
  if (!words.some(isReference)) throw new Error(`${command} needs a kind/name`);
  for (const [kind = '', name = ''] of words.filter(isReference).map((word) => word.split('/'))) {
    const { resource } = kindNamed(kind);
    const metadata = { name, namespace: resource.namespaced ? namespace : undefined };
    const options = words.filter((word) => !isReference(word));
    const [document] = readYaml(input);
    await run({ client, resource, metadata }, options, Object(document?.value));
  }
}
