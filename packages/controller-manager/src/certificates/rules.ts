import {
  type CertificateSigningRequestSpec,
  type Cidr,
  cidrContains,
  isDnsSubdomain,
  parseCidr,
  parseIpv4,
} from '@coracle/api';

export const USER_SIGNER = 'kubernetes.io/kube-apiserver-client';
export const NODE_CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';
export const NODE_SERVING_SIGNER = 'kubernetes.io/kubelet-serving';
const NODE_PREFIX = 'system:node:';
const NEVER_A_NODE = ['0.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16'].map(parseCidr);

/** Who a request says that its certificate is for. */
export interface RequestedIdentity {
  readonly commonNames: readonly string[];
  readonly groups: readonly string[];
  readonly alternativeNames: readonly { readonly type: string; readonly value: string }[];
}

/** The node whose exact identity is asked for. */
export function requestedNode({ commonNames: [user = '', ...more], groups }: RequestedIdentity): string | undefined {
  const isNode =
    user.startsWith(NODE_PREFIX) && more.length === 0 && groups.length === 1 && groups[0] === 'system:nodes';
  const name = user.slice(NODE_PREFIX.length);
  return isNode && isDnsSubdomain(name) ? name : undefined;
}

export const isFromNode = ({ username, groups }: CertificateSigningRequestSpec, node: string): boolean =>
  username === NODE_PREFIX + node && (groups?.includes('system:nodes') ?? false);

/** Why the signer must refuse the request, whoever has approved it. */
export function refusalOf(
  { signerName, usages = [] }: CertificateSigningRequestSpec,
  identity: RequestedIdentity,
): string | undefined {
  const purpose = signerName === NODE_SERVING_SIGNER ? 'server auth' : 'client auth';
  if (
    !usages.includes(purpose) ||
    usages.some((usage) => ![purpose, 'digital signature', 'key encipherment'].includes(usage))
  ) {
    return `usages must include "${purpose}", and may add only "digital signature" and "key encipherment"`;
  }
  if (signerName === USER_SIGNER)
    return identity.groups.includes('system:masters') ? 'the group system:masters is never issued' : undefined;
  if (!requestedNode(identity)) return 'the subject must be O=system:nodes, CN=system:node:NAME';
  const names = identity.alternativeNames;
  if (signerName === NODE_CLIENT_SIGNER)
    return names.length > 0 ? 'subject alternative names are not allowed' : undefined;
  const areHosts = names.length > 0 && names.every(({ type }) => type === 'dns' || type === 'ip');
  return areHosts ? undefined : 'subject alternative names are required, and must be DNS names or IP addresses';
}

/** The names and ranges that something other than the applicant answers to. */
export interface ReservedNames {
  readonly hosts: readonly string[];
  readonly ranges: readonly Cidr[];
}

/** One authority signs all servers, so a node must never be given a name that would let it pose as another. */
export function claimsOnlyItsOwn(
  node: string,
  { alternativeNames }: RequestedIdentity,
  reserved: ReservedNames,
): boolean {
  return alternativeNames.every(({ type, value }) => {
    if (reserved.hosts.includes(value)) return false;
    if (type === 'dns') return value === node && !/^(localhost|kubernetes)(\.|$)|\.svc(\.|$)/.test(value);
    const address = parseIpv4(value);
    return (
      address !== undefined && ![...NEVER_A_NODE, ...reserved.ranges].some((range) => cidrContains(range, address))
    );
  });
}
