import { PersistentVolumeClaims, PersistentVolumes, type Pod, SELECTED_NODE } from '@coracle/api';
import { childAbort, untilAborted } from '@coracle/client';
import type { Bind } from '../decide/decide.ts';
import { type ClaimPlan, isBound } from '../plugins/volume-binding.ts';
import type { AttemptContext } from './context.ts';

const MAX_WAIT_MS = 10 * 60_000;

/** Gives each claim its volume or its node, and resolves once the volume controller has bound them all. */
export async function bindClaims(context: AttemptContext, pod: Pod, { nodeName, claims }: Bind): Promise<void> {
  const { promisedNodes, promisedVolumes } = context.cluster;
  const ours = claims.filter(({ claim }) => !promisedNodes.has(claim.metadata.uid));
  for (const { claim, volume } of ours) {
    promisedNodes.set(claim.metadata.uid, nodeName);
    if (volume) promisedVolumes.add(volume.metadata.name);
  }
  try {
    await Promise.all(ours.map((plan) => request(context, plan, nodeName)));
    await untilBound(context, pod, claims);
  } finally {
    for (const { claim, volume } of ours) {
      promisedNodes.delete(claim.metadata.uid);
      if (volume) promisedVolumes.delete(volume.metadata.name);
    }
    context.queue.notify('storageChanged');
  }
}

/** Each write names the version that the decision saw, so it cannot undo another's choice. */
async function request(
  { client, informers }: AttemptContext,
  { claim, volume }: ClaimPlan,
  nodeName: string,
): Promise<void> {
  const { namespace, name, uid, resourceVersion } = claim.metadata;
  if (volume && !volume.spec.claimRef) {
    const annotations = { 'pv.kubernetes.io/bound-by-controller': 'yes' };
    const written = await client.patch(PersistentVolumes, volume.metadata, {
      metadata: { resourceVersion: volume.metadata.resourceVersion, annotations },
      spec: { claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid } },
    });
    await informers.of(PersistentVolumes).reflects(written);
  } else if (!volume && !claim.metadata.annotations?.[SELECTED_NODE]) {
    const metadata = { resourceVersion, annotations: { [SELECTED_NODE]: nodeName } };
    await informers
      .of(PersistentVolumeClaims)
      .reflects(await client.patch(PersistentVolumeClaims, claim.metadata, { metadata }));
  }
}

async function untilBound(context: AttemptContext, pod: Pod, plans: readonly ClaimPlan[]): Promise<void> {
  const claims = context.informers.of(PersistentVolumeClaims);
  const waiting = childAbort(context.signal);
  let problem: string | undefined = 'its volumes were not ready within 10 minutes';

  function check(): void {
    const states = plans.map((plan) => progress(context, plan));
    const isWanted = context.queue.get(pod.metadata.uid) !== undefined;
    if (isWanted && !states.includes('abandoned') && states.includes('pending')) return;
    problem = states.every((state) => state === 'bound')
      ? undefined
      : 'a claim was deleted, or given up by its provisioner';
    waiting.abort();
  }

  const timer = setTimeout(() => waiting.abort(), MAX_WAIT_MS);
  const unsubscribe = claims.subscribe(({ object }) => {
    if (plans.some(({ claim }) => claim.metadata.uid === object.metadata.uid)) check();
  });
  check();
  await untilAborted(waiting.signal);
  unsubscribe();
  clearTimeout(timer);
  if (problem) throw new Error(problem);
}

function progress(
  { cluster }: AttemptContext,
  { claim: { metadata }, volume }: ClaimPlan,
): 'bound' | 'pending' | 'abandoned' {
  const claim = cluster.lookups.claim(metadata.namespace, metadata.name);
  if (claim?.metadata.uid !== metadata.uid) return 'abandoned';
  if (isBound(claim)) return 'bound';
  // A provisioner that cannot serve the node removes the annotation, to ask for another.
  const wasAsked = claim.metadata.resourceVersion !== metadata.resourceVersion;
  const isDeclined = wasAsked && !volume && !claim.spec.volumeName && !claim.metadata.annotations?.[SELECTED_NODE];
  return isDeclined ? 'abandoned' : 'pending';
}
