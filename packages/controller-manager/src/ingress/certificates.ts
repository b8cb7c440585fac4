// Which certificate the proxy shows for which host. As with routes, the oldest Ingress that claims a host has it.
import {
  type Ingress,
  type IngressProblem,
  type IngressTLS,
  isIngressHost,
  type ObjectName,
  objectKey,
  oldestFirst,
  wildcardOf,
} from '@coracle/api';
import type { KeyPair, KeyPairOrFault } from './key-pairs.ts';

export type FindKeyPair = (secret: ObjectName) => KeyPairOrFault;

export function secretsOf({ metadata: { namespace }, spec }: Ingress): ObjectName[] {
  return (spec.tls ?? []).flatMap(({ secretName: name }) => (name ? { namespace, name } : []));
}

/** By host. The empty host's is for clients that name no host, or one that has none. */
export function chooseCertificates(ingresses: readonly Ingress[], findKeyPair: FindKeyPair) {
  const claims = new Map<string, { ingress: Ingress; pair: KeyPair }>();
  const problems: IngressProblem[] = [];

  for (const ingress of ingresses.toSorted(oldestFirst)) {
    const report = (reason: string, message: string) => problems.push({ ingress, reason, message });
    for (const [tls, hosts] of hostsByEntry(ingress)) {
      if (!tls.secretName) continue;
      const pair = findKeyPair({ namespace: ingress.metadata.namespace, name: tls.secretName });
      const secret = `The Secret ${JSON.stringify(tls.secretName)}`;
      if ('fault' in pair) {
        report('BadCertificate', `${secret} ${pair.fault}`);
        continue;
      }
      for (const host of hosts) {
        if (host && !isIngressHost(host)) {
          report('BadRule', `The TLS host ${JSON.stringify(host)} is not a DNS name`);
          continue;
        }
        const holder = claims.get(host) ?? { ingress, pair };
        claims.set(host, holder);
        if (holder.ingress !== ingress && holder.pair.id !== pair.id) {
          const older = objectKey(holder.ingress.metadata);
          report(
            'CertificateConflict',
            `${secret} is not used for ${host || 'any host'}: the older Ingress ${older} has one`,
          );
        } else if (host && !pair.certificate.checkHost(host.replace('*', 'any'))) {
          report('BadCertificate', `${secret} has a certificate that is not for ${host}, so clients will refuse it`);
        }
      }
    }
  }
  return { certificates: new Map([...claims].map(([host, { pair }]) => [host, pair])), problems };
}

/**
 * An entry that lists no host is for the rules' hosts that no other entry lists. A wildcard also claims the rules' hosts
 * that it covers, or a newer Ingress could take one by naming it.
 */
function hostsByEntry({ spec: { tls = [], rules = [] } }: Ingress): Map<IngressTLS, Set<string>> {
  const hosts = new Map(tls.map((entry) => [entry, new Set(entry.hosts)]));
  const listedBy = new Map(tls.flatMap((entry) => (entry.hosts ?? []).map((host) => [host, entry])));
  const forTheRest = tls.find((entry) => !entry.hosts?.length);
  for (const { host = '' } of rules.length > 0 ? rules : [{ host: '' }]) {
    const entry = listedBy.get(host) ?? listedBy.get(wildcardOf(host)) ?? forTheRest;
    if (entry) hosts.get(entry)?.add(host);
  }
  return hosts;
}
