import type { LabelSelector, NetworkPolicyPeer } from '@coracle/api';

/** Every namespace has it, so it is the one label that is known of a namespace that the asker may not read. */
export const NAME_LABEL = 'kubernetes.io/metadata.name';

export const keysOf = ({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string[] => [
  ...Object.keys(matchLabels),
  ...matchExpressions.map(({ key }) => key),
];

export const needsNamespaceLabels = ({ namespaceSelector }: NetworkPolicyPeer): boolean =>
  keysOf(namespaceSelector).some((key) => key !== NAME_LABEL);
