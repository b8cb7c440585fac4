// An informer that is refused only tries again, and one that is asked the wrong way only finds nothing. These are the
// words for both, since neither would otherwise show.
import { ApiError, type Resource } from '@coracle/api';

/** What to say of a refusal that will last until someone acts. */
export function lastingRefusal(error: unknown, { apiVersion, plural }: Resource): string | undefined {
  if (!(error instanceof ApiError)) return undefined;
  const what = `"${plural}" in ${apiVersion}`;
  switch (error.code) {
    case 400:
      return `the API server refuses this selection of ${what}`;
    case 401:
      return 'the API server does not accept the credentials';
    case 403:
      return `the rights to list and watch ${what} are missing`;
    case 404:
      return `${what} are not served: the CustomResourceDefinition is missing, or the Resource is wrong`;
    case 405:
      return `${what} cannot be listed and watched`;
    default:
      return undefined;
  }
}

/** Why finding nothing, under `key` or at all, does not mean that nothing is there. */
export function misreading(informer: { resource: Resource; hasSynced: boolean }, key?: string): string | undefined {
  if (!informer.hasSynced)
    return 'an informer was read before its first list: await its `synced`, or make it a trigger';
  const { kind, namespaced } = informer.resource;
  if (typeof key !== 'string' || key.includes('/') === namespaced) return undefined;
  return namespaced
    ? `a ${kind} was looked up without its namespace, and so is never found`
    : `a ${kind} was looked up in a namespace, but has none, and so is never found`;
}
