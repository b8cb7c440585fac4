// A 404 has two meanings: there is no such object, or there is no such kind. Whoever takes the second for the first
// believes that an object is gone when they have only looked in the wrong place.
import { type APIResource, ApiError, isNotFound, type Resource, splitApiVersion } from '@coracle/api';
import { groupVersionPath } from './paths.ts';

/** A 404 for the kind or subresource itself: its CRD is missing, or the `Resource` is wrong. The message says which. */
export class NotServedError extends ApiError {
  constructor(message: string) {
    super(404, 'NotFound', message);
  }
}

type Get = <Answer>(path: string) => Promise<Answer>;

/** What to throw in place of `error`. It asks discovery only about a 404 that leaves a doubt. */
export async function explainNotFound(
  error: unknown,
  resource: Resource,
  subresource: string | undefined,
  get: Get,
): Promise<unknown> {
  if (!(error instanceof ApiError && isNotFound(error))) return error;
  const namesObject = Boolean(error.details?.name);
  // For a subresource that a CRD does not declare, Kubernetes says that the object is missing.
  const mayBeCustom = splitApiVersion(resource.apiVersion).group.includes('.');
  if (namesObject && !(subresource && mayBeCustom)) return error;

  const unserved = (why: string) =>
    new NotServedError(`the API server does not serve "${resource.plural}" in ${resource.apiVersion}: ${why}`);
  let served: APIResource[];
  try {
    served = (await get<{ resources: APIResource[] | null }>(groupVersionPath(resource.apiVersion))).resources ?? [];
  } catch (failure) {
    if (namesObject) return error;
    // Without an answer there is no telling, and so no saying that the object is gone.
    return isNotFound(failure) ? unserved(await whyNoVersion(resource, get)) : failure;
  }

  const entry = served.find(({ name }) => name === resource.plural);
  if (!entry) return namesObject ? error : unserved(whyNoPlural(resource, served));
  if (entry.namespaced !== resource.namespaced)
    return new NotServedError(`the Resource for ${resource.kind} must say namespaced: ${entry.namespaced}`);
  if (!subresource || served.some(({ name }) => name === `${resource.plural}/${subresource.split('/')[0]}`))
    return error;
  const advice = mayBeCustom ? '; a CRD must list it under subresources' : '';
  return new NotServedError(
    `"${resource.plural}" in ${resource.apiVersion} have no subresource "${subresource}"${advice}`,
  );
}

const NO_DEFINITION = 'install its CustomResourceDefinition, or correct the Resource';

function whyNoPlural({ kind }: Resource, served: APIResource[]): string {
  const plural = served.find((each) => each.kind === kind && !each.name.includes('/'))?.name;
  return plural ? `the plural of ${kind} is "${plural}"` : NO_DEFINITION;
}

async function whyNoVersion({ apiVersion }: Resource, get: Get): Promise<string> {
  const { group } = splitApiVersion(apiVersion);
  if (!group) return 'an apiVersion is "v1" or "GROUP/VERSION"';
  const found = await get<{ versions?: { version: string }[] }>(`/apis/${group}`).catch(() => undefined);
  const versions = found?.versions?.map(({ version }) => version).join(', ');
  return versions ? `that group has only ${versions}; ${NO_DEFINITION}` : NO_DEFINITION;
}
