// Authorization decides whether a user may apply a verb to a resource, such as listing the pods of one namespace. It
// never sees a request's body, which is admission's business. Whatever no authorizer allows is refused, so each
// component can be given just the rights that its job needs.
// Upstream's counterparts are k8s.io/apiserver/pkg/authorization and pkg/kubeapiserver/authorizer.
import { type ApiError, forbidden } from '@coracle/api';
import type { Attributes, Decision, User } from '@coracle/api/access';
import { MASTERS, nodeNameOf } from '@coracle/api/access';
import type { ServerContext } from '../request/context.ts';
import type { Authorizer, Extension } from '../request/interfaces.ts';
import type { ApiRequest } from '../request/request.ts';
import { NodeAuthorizer } from './node-authorizer.ts';
import { Rbac } from './rbac.ts';
import { reviewKinds } from './reviews.ts';
import { ensureDefaultRoles } from './roles/defaults.ts';

export interface Authorization extends Authorizer, Extension {
  readonly rbac: Rbac;
}

const ALLOWED: Decision = { allowed: true };

/** Allows what the group `system:masters` asks, what the node authorizer allows, and what RBAC allows. */
export function createAuthorization(context: ServerContext): Authorization {
  const rbac = new Rbac(context.store);
  // Its index of pods is paid for only in a cluster whose nodes have agents.
  let nodes: NodeAuthorizer | undefined;

  function decide(user: User, attributes: Attributes): Decision {
    if (user.groups.includes(MASTERS)) return ALLOWED;
    const node = nodeNameOf(user);
    if (node === undefined) return rbac.decide(user, attributes);
    nodes ??= new NodeAuthorizer(context.store);
    const asNode = nodes.decide(node, attributes);
    if (asNode.allowed) return asNode;
    const byRole = rbac.decide(user, attributes);
    return byRole.allowed || !asNode.reason ? byRole : asNode;
  }

  function passes(request: ApiRequest, decision: Decision): boolean {
    request.annotations['authorization.k8s.io/decision'] = decision.allowed ? 'allow' : 'forbid';
    request.annotations['authorization.k8s.io/reason'] = decision.reason ?? '';
    return decision.allowed;
  }

  /** The binding may have been written through another API server a moment ago. */
  async function reconsider(request: ApiRequest, attributes: Attributes): Promise<void> {
    await context.store.catchUp().catch((error) => context.log.debug({ err: error }, 'refusing from a stale cache'));
    const decision = decide(request.user, attributes);
    if (!passes(request, decision)) throw refusal(request.user, attributes, decision);
  }

  return {
    rbac,
    decide,
    authorize(request, attributes = request.attributes) {
      return passes(request, decide(request.user, attributes)) ? undefined : reconsider(request, attributes);
    },
    kinds: reviewKinds(decide, rbac),
    bootstrap: () => ensureDefaultRoles(context),
  };
}

function refusal(user: User, attributes: Attributes, { reason }: Decision): ApiError {
  const why = `User ${JSON.stringify(user.username)} cannot ${attributes.verb} ${describeTarget(attributes)}`;
  return forbidden(attributes, attributes.name, reason ? `${why}: ${reason}` : why);
}

function describeTarget({ isResource, path, group, resource, subresource, namespace }: Attributes): string {
  if (!isResource) return `path ${JSON.stringify(path)}`;
  const what = JSON.stringify(subresource ? `${resource}/${subresource}` : resource);
  const where = namespace ? `in the namespace ${JSON.stringify(namespace)}` : 'at the cluster scope';
  return `resource ${what} in API group ${JSON.stringify(group)} ${where}`;
}
