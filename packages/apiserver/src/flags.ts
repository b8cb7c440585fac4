import { networkInterfaces } from 'node:os';
import {
  type FlagType,
  type FlagValues,
  flag,
  flagTypes,
  optionalFlag,
  requiredFlag,
  testingFlag,
} from '@coracle/component';
import { atLeastOne } from './core/settings/flag-lists.ts';
import { parsedFile } from './core/settings/parsed-file.ts';
import { certificateFile, isKeyOf, privateKeyFile } from './core/settings/pem-files.ts';
import { kubernetesServiceFlags } from './features/bootstrap/kubernetes-service.ts';
import { pluginFlags } from './plugins.ts';

const { duration, ipv4, port, text } = flagTypes;

const etcdUrl: FlagType<string> = {
  placeholder: 'url',
  parse(url) {
    if (/^https?:\/\/[^/\s]+:\d+\/?$/.test(url) && URL.canParse(url)) return url;
    throw new Error(`${JSON.stringify(url)} is not a URL such as https://127.0.0.1:2379`);
  },
};

const timeout: FlagType<number> = {
  ...duration,
  parse(given) {
    const milliseconds = duration.parse(given);
    if (milliseconds >= 100 && milliseconds <= 3_600_000) return milliseconds;
    throw new Error(`${JSON.stringify(given)} is not between 100ms and 1h`);
  },
};

export const apiServerFlags = {
  etcdServers: requiredFlag(atLeastOne(etcdUrl), 'the members of the etcd cluster, the nearest first'),
  etcdCafile: optionalFlag(certificateFile, "the CA of etcd's certificates"),
  etcdCertfile: optionalFlag(certificateFile, 'the client certificate for etcd'),
  etcdKeyfile: optionalFlag(privateKeyFile, 'its key'),
  etcdTimeout: flag(timeout, '2.5s', 'how long etcd may take to answer; raise it on a slow machine'),
  encryptionProviderConfig: optionalFlag(
    parsedFile((content) => content),
    'an EncryptionConfiguration: what to encrypt in etcd',
  ),
  restoreId: optionalFlag(text, 'names the restore that the data came from; a new name raises every resourceVersion'),
  bindAddress: flag(atLeastOne(ipv4), '127.0.0.1', 'the addresses to listen on'),
  securePort: flag(port, '6443', 'the port to listen on'),
  advertiseAddress: optionalFlag(ipv4, 'the address at which pods reach this server (default: from --bind-address)'),
  tlsCertFile: requiredFlag(certificateFile, 'the certificate to serve with'),
  tlsPrivateKeyFile: requiredFlag(privateKeyFile, 'its key'),
  clientCaFile: optionalFlag(certificateFile, 'the CA whose client certificates name a user'),
  testing: testingFlag,
  ...kubernetesServiceFlags,
  ...pluginFlags,
};
export type ApiServerFlags = FlagValues<typeof apiServerFlags>;

const KEY_PAIRS = [
  ['tlsCertFile', 'tlsPrivateKeyFile'],
  ['etcdCertfile', 'etcdKeyfile'],
  ['proxyClientCertFile', 'proxyClientKeyFile'],
  ['kubeletClientCertificate', 'kubeletClientKey'],
] as const;

const spelled = (name: string) => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;

/** Refuses certificates and keys that could not take effect as they are given. */
export function checkTlsFlags(flags: ApiServerFlags): void {
  for (const [first, second] of [...KEY_PAIRS, ['kubeletClientCertificate', 'kubeletCertificateAuthority'] as const]) {
    if (!flags[first] !== !flags[second]) throw new Error(`${spelled(first)} and ${spelled(second)} need each other`);
  }
  for (const [certificateFlag, keyFlag] of KEY_PAIRS) {
    const [certificate, key] = [flags[certificateFlag], flags[keyFlag]];
    if (certificate && key && !isKeyOf(certificate, key))
      throw new Error(`${spelled(keyFlag)} is not the key of ${spelled(certificateFlag)}`);
  }
  const plain = flags.etcdServers.find((url) => url.startsWith('http:'));
  if (plain && (flags.etcdCafile || flags.etcdCertfile))
    throw new Error(`--etcd-servers: ${plain} would be reached without TLS, although certificates for etcd are given`);
}

export function advertisedAddress({ advertiseAddress, bindAddress: [first] }: ApiServerFlags): string {
  if (advertiseAddress) return advertiseAddress;
  if (first && first !== '0.0.0.0') return first;
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return own.find(({ family, internal }) => family === 'IPv4' && !internal)?.address ?? '127.0.0.1';
}
