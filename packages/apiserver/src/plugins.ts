import type { FlagValues } from '@coracle/component';
import { authenticationFlags, createAuthentication } from './core/authentication/index.ts';
import { authorizationFlags, createAuthorization } from './core/authorization/index.ts';
import type { ServerContext } from './core/request/context.ts';
import type { Extension } from './core/request/interfaces.ts';
import type { ServedKind } from './core/request/served-kind.ts';
import { admissionFlags, createAdmission } from './features/admission/index.ts';
import { aggregationFlags, createAggregation } from './features/aggregation/index.ts';
import { auditFlags, createAudit } from './features/audit/index.ts';
import { builtInFlags, createBuiltIn } from './features/built-in/index.ts';
import { createCustomResources } from './features/custom-resources/index.ts';
import { createFairness, fairnessFlags } from './features/fairness/index.ts';
import { createJournal } from './features/journal/index.ts';
import { createOpenApi } from './features/openapi/index.ts';
import { createRelay, relayFlags } from './features/relay/index.ts';

export const pluginFlags = {
  ...authenticationFlags,
  ...authorizationFlags,
  ...auditFlags,
  ...fairnessFlags,
  ...admissionFlags,
  ...builtInFlags,
  ...relayFlags,
  ...aggregationFlags,
};

/** The one list of what is plugged into the core. It builds the stages and the extensions, and registers their kinds. */
export async function plugIn(
  context: ServerContext<FlagValues<typeof pluginFlags> & { clientCaFile: Buffer | undefined }>,
) {
  const { registry } = context;
  const authorizer = createAuthorization(context);
  const relay = createRelay(context, authorizer);
  const first = [createBuiltIn(context), relay];
  // Registered before anything else can be, so that no custom kind takes a built-in path or comes first in discovery.
  registry.set('built-in', servedBy(first));
  const authenticator = createAuthentication(context, authorizer);
  const admission = createAdmission(context, authorizer);
  const fairness = createFairness(context);
  const audit = await createAudit(context);
  const aggregation = createAggregation(context, relay.standIns);
  const extensions: Extension[] = [
    ...first,
    authenticator,
    audit,
    fairness,
    authorizer,
    admission,
    createJournal(context, authorizer, relay.agents),
    createCustomResources(context),
    aggregation,
    createOpenApi(registry, aggregation),
  ];
  registry.set('built-in', servedBy(extensions));
  return { authenticator, fairness, authorizer, admission, extensions };
}

/** The extensions' kinds, each with the subresources that any of them adds to it. */
function servedBy(extensions: readonly Extension[]): ServedKind[] {
  const subresources = extensions.flatMap((extension) => extension.subresources ?? []);
  return extensions
    .flatMap((extension) => extension.kinds ?? [])
    .map((kind) => {
      const added = subresources.filter(({ resource }) => resource === kind.resource);
      if (added.length === 0) return kind;
      return { ...kind, handlers: Object.fromEntries(added.map(({ name, subresource }) => [name, subresource])) };
    });
}
