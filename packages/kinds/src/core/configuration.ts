// ConfigMaps and Secrets: keys that become files or variables in a pod.

import { type ConfigMap, ConfigMaps, equalJson, isPlainObject, type Secret, Secrets, setOwn } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { configKey } from '../validation/formats.ts';
import { keyPairFaults } from '../validation/pem.ts';

const MAX_BYTES = 1024 * 1024;

type Data = Record<string, string>;

export const configMapKind = builtIn(ConfigMaps, {
  validate: validating((configMap, old) => {
    const text = configMap.at('data');
    const binary = configMap.at('binaryData');
    if (checkData(text, 'utf8') + checkData(binary, 'base64') > MAX_BYTES) configMap.child('[]').tooLong(MAX_BYTES);
    for (const [key, entry] of binary.isSet ? text.entries() : []) {
      if (Object.hasOwn(binary.value ?? {}, key)) entry.holding(key).invalid('duplicate of key present in binaryData');
    }
    checkFrozen(configMap, old, ['immutable', 'data', 'binaryData']);
  }),
  columns: table<ConfigMap>(column('Data', ({ data, binaryData }) => Object.keys({ ...data, ...binaryData }).length)),
});

export const secretKind = builtIn(Secrets, {
  defaults(secret) {
    secret.type ||= 'Opaque';
    for (const [key, text] of Object.entries(secret.stringData ?? {})) {
      secret.data ??= {};
      setOwn(secret.data, key, Buffer.from(text).toString('base64'));
    }
    delete secret.stringData;
  },
  validate: validating((secret, old) => {
    if (old) secret.at('type').unchanged(old.type);
    checkFrozen(secret, old, ['immutable', 'data']);
    if (checkData(secret.at('data'), 'base64') > MAX_BYTES) secret.at('data').tooLong(MAX_BYTES);
    checkSecretType(secret);
  }),
  warnings: ({ type, data = {} }) =>
    type === 'kubernetes.io/tls' ? keyPairFaults(data['tls.crt'] ?? '', data['tls.key'] ?? '') : [],
  columns: table<Secret>(
    column('Type', ({ type }) => type),
    column('Data', ({ data = {} }) => Object.keys(data).length),
  ),
  fields: selectable({ type: ({ type }) => type }),
});

/** Returns the size of the values. A fault shows the key and never the value. */
function checkData(data: Field<Data>, encoding: BufferEncoding): number {
  let bytes = 0;
  for (const [key, entry] of data.entries()) {
    entry.holding(key).mustBe(configKey);
    bytes += Buffer.byteLength(entry.value ?? '', encoding);
  }
  return bytes;
}

function checkFrozen<T extends { immutable?: boolean }>(
  object: Field<T>,
  old: T | undefined,
  keys: (keyof T & string)[],
): void {
  for (const key of old?.immutable ? keys : []) {
    if (!equalJson(object.value?.[key], old?.[key]))
      object.at(key).forbidden('field is immutable when `immutable` is set');
  }
}

function checkSecretType(secret: Field<Secret>): void {
  const { type, data = {}, metadata } = secret.value ?? {};
  const entry = (key: string) => secret.at('data').child(`[${key}]`);
  const demand = (...keys: string[]) => {
    for (const key of keys) if (data[key] === undefined) entry(key).missing();
  };
  const demandJson = (key: string) => {
    demand(key);
    if (data[key] !== undefined && !isJsonObject(data[key]))
      entry(key).holding('<secret contents redacted>').invalid('must be a JSON object');
  };
  const account = 'kubernetes.io/service-account.name';
  if (type === 'kubernetes.io/service-account-token' && !metadata?.annotations?.[account]) {
    secret.at('metadata').at('annotations').child(`[${account}]`).missing();
  }
  if (type === 'kubernetes.io/dockercfg') demandJson('.dockercfg');
  if (type === 'kubernetes.io/dockerconfigjson') demandJson('.dockerconfigjson');
  if (type === 'kubernetes.io/basic-auth' && (data.username ?? data.password) === undefined)
    demand('username', 'password');
  if (type === 'kubernetes.io/ssh-auth' && !data['ssh-privatekey']) entry('ssh-privatekey').missing();
  if (type === 'kubernetes.io/tls') demand('tls.crt', 'tls.key');
}

/** The parser's own error is dropped, since it quotes the text. */
function isJsonObject(base64: string): boolean {
  try {
    return isPlainObject(JSON.parse(Buffer.from(base64, 'base64').toString()));
  } catch {
    return false;
  }
}
