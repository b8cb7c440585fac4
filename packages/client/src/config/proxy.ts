// Which proxy to use for a server, by Go's rules: see golang.org/x/net/http/httpproxy.
import { BlockList, isIP } from 'node:net';

/** Throws if it is no proxy's URL. The error leaves the URL out, since it may hold a password. */
export function checkProxyUrl(url: string, setting: string): string {
  if (/^(https?|socks5h?):\/\//i.test(url) && URL.canParse(url)) return url;
  throw new Error(`${setting} must be an http://, https:// or socks5:// URL`);
}

/** Loopback is never reached through a proxy. */
export function proxyFromEnvironment(server: string, env = process.env): string | undefined {
  const url = new URL(server);
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = env[name] || env[name.toLowerCase()];
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const exceptions = `127.0.0.0/8,::1,${env.NO_PROXY || env.no_proxy || ''}`.toLowerCase().split(',');
  if (host === 'localhost' || exceptions.some((entry) => covers(entry.trim(), host, port))) return undefined;
  return checkProxyUrl(proxy.includes('://') ? proxy : `http://${proxy}`, name);
}

/** An entry is `*`, a range, or an address or domain with an optional port. `.a` and `*.a` leave out `a` itself. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network = '', length] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (length) return isWithin(host, network, Number(length));
  const [, name = entry, wantedPort = port] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || wantedPort !== port) return false;
  if (isIP(name) || isIP(host)) return isWithin(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

function isWithin(host: string, network: string, length?: number): boolean {
  const version = isIP(network);
  const [family, bits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!version || version !== isIP(host) || (length ?? bits) > bits) return false;
  const range = new BlockList();
  range.addSubnet(network, length ?? bits, family);
  return range.check(host, family);
}
