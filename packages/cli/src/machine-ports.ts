import { formatListener, isIngressPort, type MachinePorts, type PublishedPort } from '@coracle/cluster';

function describe(published: PublishedPort): string {
  const { target } = published;
  const where = isIngressPort(target) ? `port ${target} of the Ingress` : `node port or host port ${target}`;
  return `${formatListener(published)} leads to ${where}.`;
}

/** A line for each port of the machine that `--publish` or `--registry` has opened. */
export function describeMachinePorts({ published = [], registry }: MachinePorts): string[] {
  return [
    ...published.map(describe),
    ...(registry ? [`${registry} is the registry: push and pull ${registry}/NAME.`] : []),
  ];
}
