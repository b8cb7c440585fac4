import { parse, YAMLError } from 'yaml';
import { Encryption, type EncryptionKey, type EncryptionRule } from './encryption.ts';

/** Reads Kubernetes' EncryptionConfiguration, with the providers `aesgcm` and `identity`. */
export function parseEncryptionConfig(text: string): Encryption {
  const config = parseQuietly(text);
  if (field(config, 'kind') !== 'EncryptionConfiguration') throw new Error('kind must be EncryptionConfiguration');
  const rules: EncryptionRule[] = [];
  const keys: EncryptionKey[] = [];
  for (const rule of listAt(config, 'resources')) {
    const providers = listAt(rule, 'providers').map(keysOf);
    rules.push({ collections: listAt(rule, 'resources').map(String), key: providers[0]?.[0] });
    keys.push(...providers.flat());
  }
  return new Encryption(rules, keys);
}

/** The parser's own message quotes the line, which may hold a key. */
function parseQuietly(text: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch (error) {
    const line = error instanceof YAMLError ? error.linePos?.[0].line : undefined;
    throw new Error(`it is not valid YAML${line ? ` at line ${line}` : ''}`);
  }
}

function keysOf(provider: unknown): EncryptionKey[] {
  if (field(provider, 'identity') !== undefined) return [];
  const aesgcm = field(provider, 'aesgcm');
  if (aesgcm === undefined) throw new Error('each provider must be aesgcm or identity');
  return listAt(aesgcm, 'keys').map((key) => {
    const name = String(field(key, 'name') ?? '');
    const secret = Buffer.from(String(field(key, 'secret')), 'base64');
    if (!/^[^:]+$/.test(name)) throw new Error('each key needs a name without a colon');
    if (![16, 24, 32].includes(secret.length)) throw new Error(`key "${name}" must be 16, 24 or 32 bytes in base64`);
    return { name, secret };
  });
}

function field(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined;
}

function listAt(value: unknown, name: string): unknown[] {
  const list = field(value, name);
  if (!Array.isArray(list) || list.length === 0) throw new Error(`${name} must be a list of at least one item`);
  return list;
}
