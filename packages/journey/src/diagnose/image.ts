import { type Container, DaemonSets, Deployments, fullImageName, type Pod, StatefulSets } from '@coracle/api';
import { command, type Finding, kubectl } from '../diagnosis.ts';
import { type Facts, topOwnerOf } from '../observe/facts.ts';
import { is, labelOfObject } from '../subject.ts';
import { isCoracleNode } from './nodes.ts';

/** The registry was reached, and has no such image for this reader. */
const REGISTRY_SAYS_NO = /: not found|manifest unknown|name unknown|no match for platform/i;

/** `reason` is the container's, and `answer` the registry's. */
export function explainImage(pod: Pod, container: Container, facts: Facts, reason: string, answer: string): Finding {
  const { image = '' } = container;
  const said = answer.includes(image) ? answer : `Cannot get the image ${image}: ${answer}`;
  const { advice, commands } = reason === 'InvalidImageName' ? { commands: [] } : remedy(pod, container, facts);
  return {
    step: 'image',
    isStuck: true,
    isFinal: /^(InvalidImageName|ErrImageNeverPull)$/.test(reason) || REGISTRY_SAYS_NO.test(answer),
    // The two take turns, and are one problem.
    reason: reason === 'ImagePullBackOff' ? 'ErrImagePull' : reason,
    message: advice ? `${said}\n${advice}` : said,
    cause: { summary: `the image ${image} cannot be had` },
    commands: [...commands, kubectl(pod.metadata.namespace, 'describe', 'pod', pod.metadata.name)],
  };
}

function remedy(pod: Pod, container: Container, facts: Facts): { advice?: string; commands: string[] } {
  const { image = '', imagePullPolicy } = container;
  const node = facts.nodes?.get(pod.spec.nodeName ?? '');
  const isLoaded = node?.status.images?.some(({ names }) => names?.includes(fullImageName(image)));
  const load = isCoracleNode(node) && !isLoaded ? [command('coracle', 'image', 'load', image)] : [];
  if (imagePullPolicy !== 'Always')
    return { advice: load[0] && 'If the image is in your local Docker, load it.', commands: load };

  const always = 'imagePullPolicy is Always, which is the default for the tag latest or none';
  if (isLoaded) {
    const advice = `The node has this image, but ${always}, so it asks the registry. Set it to IfNotPresent.`;
    return { advice, commands: relaxPolicy(pod, container, facts) };
  }
  return { advice: `An image that is loaded on the node would not be used, since ${always}.`, commands: [] };
}

/** A pod's own policy cannot change, and an operator would put its workload's back. */
function relaxPolicy(pod: Pod, container: Container, facts: Facts): string[] {
  const owner = topOwnerOf(pod, facts);
  const hasTemplate = is(Deployments, owner) || is(StatefulSets, owner) || is(DaemonSets, owner);
  if (!hasTemplate || owner.metadata.ownerReferences?.some(({ controller }) => controller)) return [];
  const list = pod.spec.containers.includes(container) ? 'containers' : 'initContainers';
  const patch = {
    spec: { template: { spec: { [list]: [{ name: container.name, imagePullPolicy: 'IfNotPresent' }] } } },
  };
  const { namespace } = pod.metadata;
  return [
    kubectl(namespace, 'patch', labelOfObject(owner), '-p', JSON.stringify(patch)),
    ...(is(StatefulSets, owner) ? [kubectl(namespace, 'delete', labelOfObject(pod))] : []),
  ];
}
