// What Ingresses mean. All of them together make one table: a request's host picks a site, and its path picks one of that
// site's routes. Where two Ingresses claim the same thing, the older has it.
import type { Ingress, IngressBackend } from '../objects/kinds.generated.ts';
import { objectKey, oldestFirst } from '../objects/objects.ts';
import { backendResolver, type FindService, ignoredAnnotations, type ResolvedBackend } from './ingress-backends.ts';

export interface IngressRoute {
  readonly ingress: Ingress;
  /** As the rule has it: a name, a wildcard, or empty for every host that no rule names. */
  readonly host: string;
  /** `Default` is a default backend, which has no path. `ImplementationSpecific` counts as `Prefix`. */
  readonly match: 'Exact' | 'Prefix' | 'Default';
  /** As the rule has it. */
  readonly path: string;
  readonly backend: ResolvedBackend;
}

/** The routes of one host. Paths are in the form of `pathBytes`, and a prefix ends with a slash. */
export interface IngressSite {
  readonly exact: Map<string, IngressRoute>;
  readonly prefixes: Map<string, IngressRoute>;
  fallback?: IngressRoute | undefined;
}

/** `reason` and `message` are those of the Event that tells of it. */
export interface IngressProblem {
  readonly ingress: Ingress;
  readonly reason: string;
  readonly message: string;
}

export interface IngressTable {
  /** By host. The empty host is always there. */
  readonly sites: ReadonlyMap<string, IngressSite>;
  readonly problems: readonly IngressProblem[];
}

const MAX_PATH_BYTES = 1024;

export const isIngressHost = (host: string): boolean =>
  host.length <= 253 && /^(\*\.)?[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)*$/.test(host);

/**
 * With percent escapes decoded, empty and `.` segments left out, and one character for each byte, so that all spellings of
 * a path are equal.
 */
export function pathBytes(path: string): string {
  const bytes = Buffer.from(path).toString('latin1');
  const decoded = bytes.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return decoded.replace(/\/(\.?\/)+/g, '/');
}

/** Give it only the Ingresses that Coracle serves: see `isServedByCoracle`. */
export function routeIngresses(ingresses: readonly Ingress[], findService: FindService): IngressTable {
  const anyHost = emptySite();
  const sites = new Map([['', anyHost]]);
  const problems: IngressProblem[] = [];
  const defaults: IngressRoute[] = [];
  /** Of those for any host. */
  const defaultOfNamespace = new Map<string, IngressRoute>();

  for (const ingress of ingresses.toSorted(oldestFirst)) {
    const found = new Map<string, string>();
    const report = (reason: string, message: string) => found.set(message, reason);
    for (const route of routesOf(ingress, findService, report)) {
      const site = sites.get(route.host) ?? emptySite();
      sites.set(route.host, site);
      if (route.match === 'Default') defaults.push(route);
      const isForAnyHost = route.match === 'Default' && !route.host;
      if (isForAnyHost && !defaultOfNamespace.has(namespaceOf(route)))
        defaultOfNamespace.set(namespaceOf(route), route);
      const holder = claim(site, route);
      const isRepeat = holder.ingress === ingress && route.match === 'Default';
      if (holder !== route && !isRepeat) report('RouteConflict', conflict(route, holder));
    }
    for (const [message, reason] of found) problems.push({ ingress, reason, message });
  }

  // A request for a host carries that host's cookies, so it stays with the namespaces that have rules for the host.
  for (const site of sites.values()) site.fallback ??= fallbackWithin(site, defaultOfNamespace);
  // A default backend beside rules for some hosts also gets unknown hosts, but never the hosts of other Ingresses.
  anyHost.fallback ??= defaults[0];
  return { sites, problems };
}

/** The one wildcard that covers a host: a star stands for exactly one label. */
export const wildcardOf = (host: string): string => host.replace(/^[^.]+\./, '*.');

/** The route of a request. With none, the answer is 404. `host` may have a port, and `path` a query. */
export function matchIngressRoute({ sites }: IngressTable, host: string, path: string): IngressRoute | undefined {
  const name = host.toLowerCase().replace(/:.*/, '').replace(/\.$/, '');
  const site = sites.get(name) ?? sites.get(wildcardOf(name)) ?? sites.get('');
  const bytes = pathBytes(path.replace(/\?.*/s, ''));
  const prefixes = [...(site?.prefixes ?? [])].filter(([prefix]) => `${bytes}/`.startsWith(prefix));
  const [longest] = prefixes.sort(([a], [b]) => b.length - a.length);
  return site?.exact.get(bytes) ?? longest?.[1] ?? site?.fallback;
}

const namespaceOf = ({ ingress }: IngressRoute) => ingress.metadata.namespace;

function fallbackWithin({ exact, prefixes }: IngressSite, defaultOfNamespace: ReadonlyMap<string, IngressRoute>) {
  const defaults = [...prefixes.values(), ...exact.values()].flatMap(
    (route) => defaultOfNamespace.get(namespaceOf(route)) ?? [],
  );
  return defaults.sort((a, b) => oldestFirst(a.ingress, b.ingress))[0];
}

const emptySite = (): IngressSite => ({ exact: new Map(), prefixes: new Map() });

function routesOf(ingress: Ingress, findService: FindService, report: (reason: string, message: string) => void) {
  const { rules = [], defaultBackend } = ingress.spec;
  const resolve = backendResolver(ingress, findService);
  const routes: IngressRoute[] = [];
  function add(host: string, match: IngressRoute['match'], path: string, written: IngressBackend): void {
    const backend = resolve(written);
    if ('fault' in backend) report('BadBackend', `Requests get 503, because ${backend.fault}`);
    routes.push({ ingress, host, match, path, backend });
  }

  const ignored = ignoredAnnotations(ingress);
  if (ignored.length > 0)
    report('IgnoredAnnotations', `These are for another controller, and have no effect: ${ignored.join(', ')}`);
  if (defaultBackend && rules.length === 0) add('', 'Default', '', defaultBackend);

  for (const { host = '', http } of rules) {
    if (host && !isIngressHost(host)) {
      report('BadRule', `The host ${quoted(host)} is not a DNS name`);
      continue;
    }
    if (defaultBackend) add(host, 'Default', '', defaultBackend);
    for (const { path: written, pathType, backend } of http?.paths ?? []) {
      const path = written || '/';
      if (!path.startsWith('/') || Buffer.byteLength(path) > MAX_PATH_BYTES) {
        report('BadRule', `The path ${quoted(path)} must start with "/" and have at most ${MAX_PATH_BYTES} bytes`);
        continue;
      }
      if (pathType === 'ImplementationSpecific' && /[*(|[]/.test(path))
        report('LiteralPath', `The path ${quoted(path)} is matched as plain text, and not as a pattern`);
      add(host, pathType === 'Exact' ? 'Exact' : 'Prefix', path, backend);
    }
  }
  return routes;
}

/** Returns the route that has the place, which is this one unless it was taken. */
function claim(site: IngressSite, route: IngressRoute): IngressRoute {
  if (route.match === 'Default') {
    site.fallback ??= route;
    return site.fallback;
  }
  const bytes = pathBytes(route.path);
  const [routes, key] = route.match === 'Exact' ? [site.exact, bytes] : [site.prefixes, bytes.replace(/\/?$/, '/')];
  const holder = routes.get(key) ?? route;
  routes.set(key, holder);
  return holder;
}

function conflict({ ingress, host, match, path }: IngressRoute, holder: IngressRoute): string {
  const what = match === 'Default' ? 'The default backend' : `The path ${quoted(path)}`;
  const who =
    holder.ingress === ingress ? 'an earlier rule' : `the older Ingress ${objectKey(holder.ingress.metadata)}`;
  const isShared = match === 'Default' && !host && namespaceOf(holder) !== ingress.metadata.namespace;
  return `${what} for ${host || 'any host'} gets no requests${isShared ? ' for unknown hosts' : ''}, because ${who} has them`;
}

const quoted = (text: string) => JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}…` : text);
