import { isIP } from 'node:net';
import type { DnsConfig } from '../model/runtime-config.ts';

export function parseResolvConf(text: string): DnsConfig {
  const config: DnsConfig = { servers: [], searches: [], options: [] };
  for (const line of text.split('\n')) {
    const [keyword, ...values] = line
      .replace(/[#;].*/, '')
      .trim()
      .split(/\s+/);
    if (keyword === 'nameserver') config.servers.push(...values.slice(0, 1).filter(isIP));
    if (keyword === 'search') config.searches = values.map((name) => name.replace(/\.$/, '')).filter(Boolean);
    if (keyword === 'options') config.options.push(...values);
  }
  return config;
}
