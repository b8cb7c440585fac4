import type { FlagValues } from '@coracle/component';
import { createAdmission } from './admission/index.ts';
import { tolerationFlags } from './admission/plugins/default-tolerations.ts';
import { aggregationFlags, createAggregation } from './aggregation/index.ts';
import { auditFlags, createAudit } from './audit/index.ts';
import { authenticationFlags, createAuthentication } from './authentication/index.ts';
import { createAuthorization } from './authorization/index.ts';
import type { ServerContext } from './context.ts';
import { createCustomResources } from './custom-resources/index.ts';
import { createFairness, fairnessFlags } from './fairness/index.ts';
import { createJournal } from './journal/index.ts';
import { builtInKinds, kindFlags } from './kinds/builtin.ts';
import type { Kind } from './kinds/kind.ts';
import { createOpenApi } from './openapi/openapi.ts';
import type { Extension } from './pipeline/stages.ts';

export const partFlags = {
  ...authenticationFlags,
  ...auditFlags,
  ...fairnessFlags,
  ...tolerationFlags,
  ...kindFlags,
  ...aggregationFlags,
};

/** Builds the stages and the extensions, and registers their kinds. */
export async function createParts(
  context: ServerContext<FlagValues<typeof partFlags> & { clientCaFile: Buffer | undefined }>,
) {
  const { registry } = context;
  const kinds = await builtInKinds(context);
  // Registered before anything else can be, so that no custom kind takes a built-in path or comes first in discovery.
  registry.set('built-in', kinds);
  const authorizer = createAuthorization(context);
  const authenticator = createAuthentication(context, authorizer);
  const admission = createAdmission(context, authorizer);
  const fairness = createFairness(context);
  const audit = await createAudit(context);
  const aggregation = createAggregation(context);
  const extensions: Extension[] = [
    authenticator,
    audit,
    fairness,
    authorizer,
    admission,
    createJournal(context, authorizer),
    createCustomResources(context),
    aggregation,
    createOpenApi(registry, aggregation.apiVersions),
  ];
  const all = [...kinds, ...extensions.flatMap((extension) => extension.kinds ?? [])];
  registry.set(
    'built-in',
    all.map((kind) => withSubresources(kind, extensions)),
  );
  return { authenticator, fairness, authorizer, admission, extensions };
}

function withSubresources(kind: Kind, extensions: readonly Extension[]): Kind {
  const added = extensions
    .flatMap((extension) => extension.subresources ?? [])
    .filter(({ resource }) => resource === kind.resource)
    .map(({ name, subresource }) => [name, subresource]);
  return added.length > 0 ? { ...kind, subresources: { ...kind.subresources, ...Object.fromEntries(added) } } : kind;
}
