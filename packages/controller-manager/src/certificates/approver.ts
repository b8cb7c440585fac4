import {
  type CertificateSigningRequest,
  type CertificateSigningRequestSpec,
  CertificateSigningRequests,
  Endpoints,
  ipv4RangesOf,
  messageOf,
  Nodes,
  ServiceCIDRs,
  type SubjectAccessReview,
  setCondition,
  timestamp,
} from '@coracle/api';
import type { Client } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { afterSync, reconcileEach } from '../framework/reconciling.ts';
import {
  claimsOnlyItsOwn,
  isFromNode,
  NODE_CLIENT_SIGNER,
  NODE_SERVING_SIGNER,
  type RequestedIdentity,
  refusalOf,
  requestedNode,
} from './rules.ts';

/** Approves what a node asks for itself. Every other request is left for a person to judge. */
export function certificateApprover({ informers, settings, log }: Context): Reconciler {
  const [nodes, endpoints] = [informers.of(Nodes), informers.of(Endpoints)];
  const serviceCidrs = informers.of(ServiceCIDRs);

  async function isRoutine(
    client: Client,
    spec: CertificateSigningRequestSpec,
    identity: RequestedIdentity,
  ): Promise<boolean> {
    const name = requestedNode(identity);
    if (!name || refusalOf(spec, identity)) return false;
    if (spec.signerName === NODE_SERVING_SIGNER)
      return isFromNode(spec, name) && claimsOnlyItsOwn(name, identity, takenByOthers(client, name));
    if (isFromNode(spec, name)) return mayCreate(client, spec, 'selfnodeclient');
    // A join token makes a new node. It must not yield the identity of one that exists.
    return (await mayCreate(client, spec, 'nodeclient')) && !(await client.find(Nodes, { name }));
  }

  function takenByOthers(client: Client, name: string) {
    const others = nodes.list().filter(({ metadata }) => metadata.name !== name);
    const apiServers = endpoints.get('default/kubernetes')?.subsets?.flatMap(({ addresses = [] }) => addresses) ?? [];
    const hosts = [
      ...others.flatMap(({ status }) => status.addresses ?? []).map(({ address }) => address),
      ...apiServers.map(({ ip }) => ip),
      ...client.connection.servers.map((server) => new URL(server).hostname),
    ];
    const ranges = [settings.serviceClusterIpRange, settings.loadBalancerRange, settings.clusterCidr];
    const further = serviceCidrs.list().flatMap(ipv4RangesOf);
    return { hosts, ranges: [...ranges.filter((range) => range !== undefined), ...further] };
  }

  return reconcileEach(
    informers.of(CertificateSigningRequests),
    [afterSync(nodes), afterSync(endpoints), afterSync(serviceCidrs)],
    async (request, { client }) => {
      const { metadata, spec, status } = request;
      if (status.conditions?.length || ![NODE_CLIENT_SIGNER, NODE_SERVING_SIGNER].includes(spec.signerName)) return;
      const { readApplication } = await import('./x509.ts');
      const identity = await readApplication(spec.request).catch((error) =>
        log.warn({ request: metadata.name, error: messageOf(error) }, 'cannot read a certificate request'),
      );
      if (identity && (await isRoutine(client, spec, identity))) await approve(client, request);
      else
        log.info(
          { request: metadata.name, requester: spec.username },
          'a certificate request awaits `kubectl certificate approve` or `deny`',
        );
    },
  );
}

async function mayCreate(
  client: Client,
  { username: user, uid, groups, extra }: CertificateSigningRequestSpec,
  subresource: string,
) {
  const resourceAttributes = {
    verb: 'create',
    group: 'certificates.k8s.io',
    resource: CertificateSigningRequests.plural,
    subresource,
  };
  const body = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SubjectAccessReview',
    spec: { user, uid, groups, extra, resourceAttributes },
  };
  const review = await client.request<SubjectAccessReview>(
    'POST',
    '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    { body },
  );
  return review.status.allowed;
}

function approve(client: Client, request: CertificateSigningRequest) {
  const why = {
    reason: 'AutoApproved',
    message: 'A node may have this certificate for itself.',
    lastUpdateTime: timestamp(),
  };
  const conditions = setCondition(request.status.conditions, { type: 'Approved', status: 'True', ...why });
  return client.update(CertificateSigningRequests, { ...request, status: { conditions } }, { subresource: 'approval' });
}
