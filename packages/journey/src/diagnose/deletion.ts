import { isPodTerminal, type KubeObject, Namespaces } from '@coracle/api';
import { type Finding, kubectl, lines } from '../diagnosis.ts';
import type { Facts } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';

/** Whoever put a finalizer there has had time to act by then. */
const PATIENCE_MS = 3000;

/** For an object of any kind that is being deleted. */
export function examineDeletion(object: KubeObject, facts: Facts): Finding {
  const { namespace, name, finalizers = [], deletionTimestamp = '' } = object.metadata;
  const [first] = finalizers;
  const isStuck = facts.now - Date.parse(deletionTimestamp) > PATIENCE_MS;
  const finding = { step: 'controllers', isStuck, reason: 'Finalizer' } as const;
  const heldBy = `Its deletion is held up by the finalizer ${finalizers.join(', ')}`;

  const awaited = awaitedBy(object, facts).map(labelOfObject);
  if (awaited[0]) {
    return {
      ...finding,
      message: `${heldBy}, until ${awaited.slice(0, 3).join(', ')} ${awaited.length > 1 ? 'are' : 'is'} gone.`,
      commands: [kubectl(namespace, 'describe', awaited[0])],
    };
  }
  const remains = is(Namespaces, object) ? object.status.conditions?.filter(({ status }) => status === 'True') : [];
  if (remains?.length) {
    return {
      ...finding,
      message: 'Its deletion is held up until everything in it is gone.',
      evidence: lines(
        'What is left',
        remains.map(({ type, message = type }) => message),
      ),
      commands: [kubectl('', 'describe', 'namespace', name)],
    };
  }
  if (!first) return { step: 'controllers', isStuck: false, reason: 'Terminating', message: 'It is being deleted.' };
  if (/^(kubernetes\.io|coracle\.dev)\/|^(orphan|foregroundDeletion)$/.test(first)) {
    const commands = [kubectl(namespace, 'describe', labelOfObject(object))];
    return {
      ...finding,
      message: `${heldBy}, which the cluster removes once nothing depends on the object.`,
      commands,
    };
  }
  const path = '/metadata/finalizers/0';
  const removal = JSON.stringify([
    { op: 'test', path, value: first },
    { op: 'remove', path },
  ]);
  return {
    ...finding,
    message: `${heldBy}. Removing one by hand skips the clean-up that it stands for.`,
    commands: [kubectl(namespace, 'patch', labelOfObject(object), '--type=json', '-p', removal)],
  };
}

/** Kubernetes' own finalizers wait for other objects, and removing them by hand is never the cure. */
function awaitedBy(object: KubeObject, facts: Facts): readonly KubeObject[] {
  const { name, finalizers = [] } = object.metadata;
  if (finalizers.includes('foregroundDeletion')) return facts.childrenOf(object);
  if (!finalizers.includes('kubernetes.io/pvc-protection')) return [];
  return (facts.pods ?? []).filter(
    (pod) =>
      !isPodTerminal(pod) && pod.spec.volumes?.some((volume) => volume.persistentVolumeClaim?.claimName === name),
  );
}
