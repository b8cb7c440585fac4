// Authorization decides whether a user may apply a verb to a resource, such as listing the pods of one namespace. It
// never sees a request's body, which is admission's business. Whatever no authorizer allows is refused, so each
// component can be given just the rights that its job needs.
// Upstream's counterparts are k8s.io/apiserver/pkg/authorization and pkg/kubeapiserver/authorizer.
import { type ApiError, forbidden, type PolicyRule } from '@coracle/api';
import type { Attributes, Decide, Decision, User } from '@coracle/api/access';
import { MASTERS, nodeNameOf } from '@coracle/api/access';
import { type FlagValues, flag, flagTypes } from '@coracle/component';
import type { ServerContext } from '../request/context.ts';
import type { Authorizer, Extension } from '../request/interfaces.ts';
import type { ApiRequest } from '../request/request.ts';
import { atLeastOne } from '../settings/flag-lists.ts';
import { NodeAuthorizer } from './node-authorizer.ts';
import { Rbac } from './rbac.ts';
import { reviewKinds } from './reviews.ts';
import { ensureDefaultRoles } from './roles/defaults.ts';
import { EVERYTHING } from './roles/rules.ts';

export interface Authorization extends Authorizer, Extension {
  readonly rbac: Rbac;
}

const mode = flagTypes.oneOf('Node', 'RBAC', 'AlwaysAllow', 'AlwaysDeny');

export const authorizationFlags = {
  authorizationMode: flag(atLeastOne(mode), 'Node,RBAC', 'the authorizers, any one of which can allow a request'),
};
export type AuthorizationFlags = FlagValues<typeof authorizationFlags>;

const ALLOWED: Decision = { allowed: true };
const NOT_ALLOWED: Decision = { allowed: false };

/** Allows what the group `system:masters` asks, what the node authorizer allows, and what RBAC allows. */
export function createAuthorization(context: ServerContext<AuthorizationFlags>): Authorization {
  const modes = new Set(context.flags.authorizationMode);
  const rbac = new Rbac(context.store);
  // Its index of pods is paid for only in a cluster whose nodes have agents.
  let nodes: NodeAuthorizer | undefined;
  const decideByRole: Decide = modes.has('RBAC')
    ? (user, attributes) => rbac.decide(user, attributes)
    : () => NOT_ALLOWED;

  function decide(user: User, attributes: Attributes): Decision {
    if (user.groups.includes(MASTERS) || modes.has('AlwaysAllow')) return ALLOWED;
    const node = nodeNameOf(user);
    if (node === undefined || !modes.has('Node')) return decideByRole(user, attributes);
    nodes ??= new NodeAuthorizer(context.store);
    const asNode = nodes.decide(node, attributes);
    if (asNode.allowed) return asNode;
    const byRole = decideByRole(user, attributes);
    return byRole.allowed || !asNode.reason ? byRole : asNode;
  }

  function rulesOf(user: User, namespace: string): readonly PolicyRule[] {
    if (modes.has('AlwaysAllow')) return EVERYTHING;
    return modes.has('RBAC') ? rbac.rulesOf(user, namespace) : [];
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
    kinds: reviewKinds(decide, rulesOf),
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
