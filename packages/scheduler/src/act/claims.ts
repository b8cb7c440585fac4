import { PersistentVolumeClaims, PersistentVolumes, type Pod } from '@coracle/api';
import { childAbort, untilAborted } from '@coracle/client';
import type { Bind } from '../decide/decide.ts';
import { type ClaimPlan, isBound, selectedNodeAnnotation } from '../plugins/volume-binding.ts';
import type { Actor } from './actor.ts';

const longestWait = 10 * 60_000;

/** Gives each claim its volume or its node, and resolves once the volume controller has bound them all. */
export async function bindClaims(actor: Actor, pod: Pod, { nodeName, claims }: Bind): Promise<void> {
  const { promisedNodes, promisedVolumes } = actor.cluster;
  const ours = claims.filter(({ claim }) => !promisedNodes.has(claim.metadata.uid));
  for (const { claim, volume } of ours) {
    promisedNodes.set(claim.metadata.uid, nodeName);
    if (volume) promisedVolumes.add(volume.metadata.name);
  }
  try {
    await Promise.all(ours.map((plan) => request(actor, plan, nodeName)));
    await untilBound(actor, pod, claims);
  } finally {
    for (const { claim, volume } of ours) {
      promisedNodes.delete(claim.metadata.uid);
      if (volume) promisedVolumes.delete(volume.metadata.name);
    }
    actor.queue.notify('storageChanged');
  }
}

/** Each write names the version that the decision saw, so it cannot undo another's choice. */
async function request({ client, informers }: Actor, { claim, volume }: ClaimPlan, nodeName: string): Promise<void> {
  const { namespace, name, uid, resourceVersion } = claim.metadata;
  if (volume && !volume.spec.claimRef) {
    const annotations = { 'pv.kubernetes.io/bound-by-controller': 'yes' };
    const written = await client.patch(PersistentVolumes, volume.metadata, {
      metadata: { resourceVersion: volume.metadata.resourceVersion, annotations },
      spec: { claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid } },
    });
    await informers.of(PersistentVolumes).reflects(written);
  } else if (!volume && !claim.metadata.annotations?.[selectedNodeAnnotation]) {
    const metadata = { resourceVersion, annotations: { [selectedNodeAnnotation]: nodeName } };
    await informers
      .of(PersistentVolumeClaims)
      .reflects(await client.patch(PersistentVolumeClaims, claim.metadata, { metadata }));
  }
}

async function untilBound(actor: Actor, pod: Pod, plans: readonly ClaimPlan[]): Promise<void> {
  const claims = actor.informers.of(PersistentVolumeClaims);
  const waiting = childAbort(actor.signal);
  let problem: string | undefined = 'its volumes were not ready within 10 minutes';

  function check(): void {
    const states = plans.map((plan) => progress(actor, plan));
    const isWanted = actor.queue.get(pod.metadata.uid) !== undefined;
    if (isWanted && !states.includes('abandoned') && states.includes('pending')) return;
    problem = states.every((state) => state === 'bound')
      ? undefined
      : 'a claim was deleted, or given up by its provisioner';
    waiting.abort();
  }

  const timer = setTimeout(() => waiting.abort(), longestWait);
  const unsubscribe = claims.subscribe(({ object }) => {
    if (plans.some(({ claim }) => claim.metadata.uid === object.metadata.uid)) check();
  });
  check();
  await untilAborted(waiting.signal);
  unsubscribe();
  clearTimeout(timer);
  if (problem) throw new Error(problem);
}

function progress({ cluster }: Actor, { claim: { metadata }, volume }: ClaimPlan): 'bound' | 'pending' | 'abandoned' {
  const claim = cluster.lookups.claim(metadata.namespace, metadata.name);
  if (claim?.metadata.uid !== metadata.uid) return 'abandoned';
  if (isBound(claim)) return 'bound';
  // A provisioner that cannot serve the node removes the annotation, to ask for another.
  const wasAsked = claim.metadata.resourceVersion !== metadata.resourceVersion;
  const isDeclined =
    wasAsked && !volume && !claim.spec.volumeName && !claim.metadata.annotations?.[selectedNodeAnnotation];
  return isDeclined ? 'abandoned' : 'pending';
}
