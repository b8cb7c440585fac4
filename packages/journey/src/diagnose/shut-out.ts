// A NetworkPolicy that keeps the proxy from an Ingress's pods breaks that Ingress, however well all its parts are.
import {
  INGRESS_PROXY,
  INGRESS_PROXY_LABELS,
  isPodReady,
  judgeConnection,
  type NetworkPolicyPeer,
  namedPortOf,
  type Party,
  rulesInForce,
  type ServiceBackend,
} from '@coracle/api';
import type { Finding } from '../diagnosis.ts';
import { type Facts, podsBehind } from '../observe/facts.ts';
import { labelOfObject } from '../subject.ts';
import { NAME_LABEL, needsNamespaceLabels } from './selector-keys.ts';

/** As much as is known of its pods without reading kube-system. */
const PROXY: Party = {
  address: '',
  pod: { metadata: { namespace: INGRESS_PROXY.namespace, labels: INGRESS_PROXY_LABELS }, spec: { containers: [] } },
  namespaceLabels: { [NAME_LABEL]: INGRESS_PROXY.namespace },
};

const restsOnMore = (peer: NetworkPolicyPeer) => peer.ipBlock !== undefined || needsNamespaceLabels(peer);

export function proxyShutOut({ service, port: { port, targetPort = port } }: ServiceBackend, facts: Facts): Finding[] {
  return podsBehind(service, facts)
    .filter(isPodReady)
    .flatMap((pod): Finding[] => {
      const number = typeof targetPort === 'string' ? namedPortOf(pod, targetPort) : Number(targetPort);
      if (!number) return [];
      const to = { address: pod.status.podIP ?? '', pod };
      const { isAllowed, isolatedBy } = judgeConnection(facts.policies, {
        from: PROXY,
        to,
        protocol: 'TCP',
        port: number,
      }).ingress;
      const isolating = facts.policies.filter(({ metadata }) => isolatedBy.includes(metadata.name));
      const peers = isolating.flatMap((policy) => rulesInForce(policy, 'Ingress')).flatMap((rule) => rule.peers);
      if (isAllowed || peers.some(restsOnMore)) return [];
      const names = isolating.map(labelOfObject).join(', ');
      return [
        {
          step: 'traffic',
          isStuck: true,
          reason: 'IngressDenied',
          message: `No rule of ${names} lets the Ingress's proxy reach port ${number} behind ${labelOfObject(service)}. Give coracle why a URL of the Ingress for a policy that would.`,
          cause: { summary: `the Ingress's proxy is shut out by ${names}` },
          pods: [pod.metadata.name],
        },
      ];
    });
}
