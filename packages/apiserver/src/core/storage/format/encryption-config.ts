import { filledList, groupFault, oneOf, record, refuse, resourceFault, text } from '../../settings/settings.ts';
import { covers, Encryption, type EncryptionKey } from './encryption.ts';

/** Checks a parsed EncryptionConfiguration, with the providers `aesgcm` and `identity`. */
export function readEncryptionConfig(document: unknown): Encryption {
  const config = record(document, 'the file', 'apiVersion kind resources');
  oneOf(['EncryptionConfiguration'])(config.kind, 'kind');
  if (config.apiVersion !== undefined) oneOf(['apiserver.config.k8s.io/v1'])(config.apiVersion, 'apiVersion');
  const rules = filledList(config.resources, 'resources', readRule);
  refuseMasked(rules);
  return new Encryption(
    rules.map(({ collections, providers }) => ({ collections, key: providers[0]?.[0] })),
    rules.flatMap(({ providers }) => providers.flat()),
  );
}

function readRule(value: unknown, path: string) {
  const { resources, providers } = record(value, path, 'resources providers');
  return {
    collections: filledList(resources, `${path}.resources`, readPattern),
    providers: filledList(providers, `${path}.providers`, readProvider),
  };
}

function readPattern(value: unknown, path: string): string {
  const pattern = text(value, path);
  if (pattern === '*.*' || pattern === '*.') return pattern;
  const [, plural, group = ''] = /^([^./]+)(?:\.(.+))?$/.exec(pattern) ?? [];
  if (!plural || pattern === '*')
    refuse(path, `"${pattern}" is not of the form secrets, deployments.apps, *.apps, *. or *.*`);
  if (group === 'events.k8s.io') refuse(path, 'these are stored with the core group\'s Events; name "events"');
  const fault = groupFault(group) ?? (plural === '*' ? undefined : resourceFault(group, plural));
  return fault ? refuse(path, fault) : pattern;
}

/** The first rule that covers a resource decides, so a later one would be a promise that is not kept. */
function refuseMasked(rules: readonly { collections: string[] }[]): void {
  for (const [index, { collections }] of rules.entries()) {
    const earlier = rules.slice(0, index).flatMap((rule) => rule.collections);
    for (const pattern of collections) {
      const mask = earlier.find((each) => covers(each, pattern));
      if (mask) refuse(`resources[${index}]`, `"${pattern}" has no effect after "${mask}" in an earlier item`);
    }
  }
}

/** Its keys. `identity` has none. */
function readProvider(value: unknown, path: string): EncryptionKey[] {
  const provider = record(value, path, 'aesgcm identity');
  if (Object.keys(provider).length !== 1)
    refuse(path, 'expected either aesgcm or identity; start each provider with a dash of its own');
  if ('aesgcm' in provider) {
    const { keys } = record(provider.aesgcm, `${path}.aesgcm`, 'keys');
    return filledList(keys, `${path}.aesgcm.keys`, readKey);
  }
  const isEmpty = JSON.stringify(provider.identity ?? {}) === '{}';
  return isEmpty ? [] : refuse(`${path}.identity`, 'expected {}, since it encrypts nothing');
}

function readKey(value: unknown, path: string): EncryptionKey {
  const fields = record(value, path, 'name secret');
  const name = typeof fields.name === 'number' ? String(fields.name) : text(fields.name, `${path}.name`);
  if (!/^[^:]+$/.test(name)) refuse(`${path}.name`, 'expected a name without a colon');
  const base64 = text(fields.secret, `${path}.secret`).replace(/\s/g, '');
  const secret = Buffer.from(base64, 'base64');
  // The decoder passes over what is not base64.
  const isSound = /^[\w+/-]+={0,2}$/.test(base64) && [16, 24, 32].includes(secret.length);
  return isSound ? { name, secret } : refuse(`${path}.secret`, 'expected 16, 24 or 32 bytes in base64');
}
