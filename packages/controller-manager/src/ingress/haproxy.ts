// The proxy's configuration, as files. HAProxy looks a request up in three maps, as `matchIngressRoute` does in the table.
//
// No text of a user's stands in them as it was written: hosts and Services' names are DNS names, and paths are in
// hexadecimal. So there is nothing to escape.
import { type BackendProtocol, type IngressRoute, type IngressTable, wildcardOf } from '@coracle/api';
import type { KeyPair } from './key-pairs.ts';

export const PORTS = { http: 8080, https: 8443, health: 8404, handover: 8405 } as const;
export const CONFIG_FOLDER = '/config';
export const CONTROL_SOCKET = '/tmp/control.sock';
/** The file of the certificate for hosts that have none. It is made once, and is not among those made here. */
export const PLACEHOLDER = 'placeholder.pem';

export interface Backend {
  readonly name: string;
  readonly protocol: BackendProtocol;
  readonly servers: readonly string[];
}

const PREAMBLE = `global
  nbthread 2
  log fd@3 format raw local0
  stats socket ${CONTROL_SOCKET} mode 600 level admin expose-fd listeners
  crt-base ${CONFIG_FOLDER}
  ssl-default-bind-options ssl-min-ver TLSv1.2
  tune.bufsize 32768

defaults
  mode http
  timeout connect 2s
  timeout http-request 1m
  timeout http-keep-alive 75s
  timeout client 1h
  timeout server 1h
  timeout tunnel 24h
  timeout client-fin 30s
  balance roundrobin
  # Each request has a connection of its own, so none is sent down an old one to a pod that is shutting down.
  option http-server-close
  http-reuse never
  retries 3
  retry-on conn-failure empty-response
  option redispatch 1
  # After a reload the old process answers once more on an idle connection, and does not close it under a request.
  option idle-close-on-response

frontend health
  bind :${PORTS.health}
  monitor-uri /healthz

frontend ingress
  bind :${PORTS.http}
  bind :${PORTS.https} ssl crt-list ${CONFIG_FOLDER}/certificates.list alpn h2,http/1.1
  bind 127.0.0.1:${PORTS.handover}
  acl handed_over dst_port ${PORTS.handover}
  log global
  option dontlognull
  log-format "%tr %ci %HM %{+Q,+E}[var(txn.host)] %{+Q,+E}HPO %ST %B %Ta %b %si:%sp %ts"

  http-request set-var(txn.host) req.hdr(host),field(1,:),lower,regsub([.]$,)
  # Most backends take //admin and /./admin for /admin, so the rule for /admin must get them.
  http-request set-var(txn.path) "path,url_dec,regsub('/([.]?/)+',/,g),hex"
  http-request deny deny_status 400 unless { var(txn.path) -m found }
  # A backend might resolve /public/../admin to a path that no rule gives it.
  http-request deny deny_status 400 if { path,url_dec -m sub /../ } || { path,url_dec -m end /.. }

  http-request set-var(txn.site) var(txn.host),map_str(${CONFIG_FOLDER}/sites.map)
  http-request set-var(txn.site) var(txn.host),regsub(^[^.]+[.],*.),map_str(${CONFIG_FOLDER}/sites.map) unless { var(txn.site) -m found }
  http-request set-var(txn.site) str(0) unless { var(txn.site) -m found }
  http-request set-var(txn.backend) var(txn.site),concat(:,txn.path),map_str(${CONFIG_FOLDER}/exact.map)
  http-request set-var(txn.backend) var(txn.site),concat(:,txn.path,2F),map_beg(${CONFIG_FOLDER}/prefixes.map) unless { var(txn.backend) -m found }

  http-request del-header '^(x[-_]forwarded[-_].*|x[-_]real[-_]ip|forwarded|proxy)$' -m reg unless handed_over
  http-request set-header X-Forwarded-For %[src] unless handed_over
  http-request set-header X-Real-IP %[src] unless handed_over
  http-request set-header X-Forwarded-Host %[req.hdr(host)] unless handed_over
  http-request set-header X-Forwarded-Proto %[ssl_fc,iif(https,http)] unless handed_over
  http-request set-header X-Forwarded-Port %[ssl_fc,iif(443,80)] unless handed_over
  # Any other request is tried again only if no pod can have seen it.
  http-request disable-l7-retry unless { method GET HEAD OPTIONS }
  # An old process has old routes, and its pods may all be gone. So it passes what it still gets to the present one.
  use_backend present-h2 if { stopping } { req.hdr(content-type) -m beg application/grpc }
  use_backend present if { stopping }
  use_backend %[var(txn.backend)]
  default_backend no-route

backend present
  server present 127.0.0.1:${PORTS.handover}

backend present-h2
  server present 127.0.0.1:${PORTS.handover} proto h2 max-reuse 0

backend no-route
  http-request return status 404 content-type text/plain string "No Ingress has a rule for this host and path.\\n"

backend unavailable
  http-request return status 503 content-type text/plain string "This route has no ready backend. See: kubectl describe ingress\\n"
`;

/** `backendOf` gives nothing for a route that cannot be served. */
export function haproxyFiles(
  { sites }: IngressTable,
  backendOf: (route: IngressRoute) => Backend | undefined,
  certificates: ReadonlyMap<string, KeyPair>,
): Record<string, string> {
  const backends = new Map<string, Backend>();
  function entry(site: number, path: string, route: IngressRoute): string {
    const backend = backendOf(route);
    if (backend) backends.set(backend.name, backend);
    return `${site}:${Buffer.from(path, 'latin1').toString('hex').toUpperCase()} ${backend?.name ?? 'unavailable'}`;
  }

  // The empty host comes first, and so is site 0.
  const numbered = [...sites].map(([host, site], number) => ({ host, number, ...site }));
  const exact = numbered.flatMap(({ number, exact }) => [...exact].map((each) => entry(number, ...each)));
  const prefixes = numbered.flatMap(({ number, prefixes, fallback }) => [
    // Some versions take the first that matches, and not the longest.
    ...[...prefixes].sort(([a], [b]) => b.length - a.length).map((each) => entry(number, ...each)),
    ...(fallback ? [entry(number, '', fallback)] : []),
  ]);
  return {
    'haproxy.cfg': lines([PREAMBLE, ...[...backends.values()].map(backendSection)]),
    'sites.map': lines(numbered.flatMap(({ host, number }) => (host ? `${host} ${number}` : []))),
    'exact.map': lines(exact),
    'prefixes.map': lines(prefixes),
    'certificates.list': lines(certificateList(certificates)),
    ...Object.fromEntries([...certificates.values()].map((pair) => [fileOf(pair), pair.pem])),
  };
}

const lines = (all: readonly string[]) => `${all.join('\n')}\n`;
const fileOf = ({ id }: KeyPair) => `${id}.pem`;

function backendSection({ name, protocol: { http2, tls }, servers }: Backend): string {
  const options = [
    // Nothing says whom a pod's certificate should be from.
    ...(tls ? ['ssl verify none', ...(http2 ? ['alpn h2'] : [])] : []),
    ...(http2 ? ['proto h2 max-reuse 0'] : []),
  ];
  return [
    `backend ${name}`,
    ...(options.length > 0 ? [`  default-server ${options.join(' ')}`] : []),
    ...servers.map((server, index) => `  server s${index} ${server}`),
  ].join('\n');
}

/** A line of the list may have 64 KiB. */
const NAMES_PER_LINE = 200;

/** The first line is the default. Each line costs memory, so hosts with one certificate share lines. */
function certificateList(certificates: ReadonlyMap<string, KeyPair>): string[] {
  const hostsOfFile = new Map<string, string[]>();
  // HAProxy would prefer a wildcard's ECDSA key to a host's own RSA key, unless told not to.
  const exceptions = new Map<string, string[]>();
  const add = (lists: Map<string, string[]>, key: string, name: string) =>
    lists.get(key)?.push(name) ?? lists.set(key, [name]);
  for (const [host, pair] of certificates) {
    if ((certificates.get(wildcardOf(host)) ?? pair).id !== pair.id) add(exceptions, wildcardOf(host), `!${host}`);
  }

  const forAnyHost = certificates.get('');
  const list = [[forAnyHost ? fileOf(forAnyHost) : PLACEHOLDER, '!*']];
  for (const [host, pair] of certificates) {
    const others = exceptions.get(host);
    if (others) list.push([fileOf(pair), host, ...others.slice(0, NAMES_PER_LINE)]);
    else if (host) add(hostsOfFile, fileOf(pair), host);
  }
  for (const [file, hosts] of hostsOfFile) while (hosts.length > 0) list.push([file, ...hosts.splice(-NAMES_PER_LINE)]);
  return list.map((words) => words.join(' '));
}
