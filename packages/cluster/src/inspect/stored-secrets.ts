// The values of Secrets while no API server answers, for whoever must keep them out of what it writes.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { requireConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { toFlags } from '../parts/supervisor/component.ts';
import { listProcesses } from '../parts/supervisor/supervisor.ts';
import { encryptionFile } from '../snapshot/save.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { listIfPresent } from '../system/files.ts';
import { run } from '../system/programs.ts';

/** A Secret's `data`. */
export type SecretData = Record<string, string>;

/** Every stored object's JSON begins with these three fields, and has no control character. */
const SECRET_START = '{"apiVersion":"v1","kind":"Secret","metadata":';
const MAX_OBJECT_BYTES = 1.5 * 2 ** 20;
const MAX_FILE_BYTES = 2 ** 30;

/** Both etcd's database and its log hold each value in one piece. */
function* secretsIn(bytes: Buffer): Generator<SecretData> {
  for (let start = bytes.indexOf(SECRET_START); start >= 0; start = bytes.indexOf(SECRET_START, start + 1)) {
    let end = start;
    while (end < start + MAX_OBJECT_BYTES && (bytes[end] ?? 0) >= 0x20) end++;
    const data = /,"data":\{([^{}]*)/.exec(bytes.toString('latin1', start, end))?.[1] ?? '';
    yield Object.fromEntries([...data.matchAll(/"([^"]+)":"([^"]*)"/g)].map(([, key, value]) => [key, value]));
  }
}

async function askEtcd(cluster: LocalCluster): Promise<SecretData[]> {
  const { certFile: cert, keyFile: key } = cluster.pki.files('apiserver-to-etcd');
  const cacert = cluster.pki.files('etcd-ca').certFile;
  const access = toFlags({ endpoints: cluster.urls('etcd').join(), cacert, cert, key, 'command-timeout': '30s' });
  const query = ['get', '--prefix', '--print-value-only', '--consistency=s', '/coracle/objects/secrets/'];
  return [...secretsIn(Buffer.from(await run('etcdctl', [...access, '--dial-timeout=30s', ...query])))];
}

function readEtcdFiles(folder: DataFolder): SecretData[] {
  const members = listIfPresent(folder.path('etcd')).filter((name) => /^etcd(-\d)?$/.test(name));
  if (members.length === 0) throw new ClusterError("etcd's data is not there");
  const filesOf = (member: string) => [
    join(member, 'snap/db'),
    ...listIfPresent(join(member, 'wal')).flatMap((name) => (name.endsWith('.wal') ? join(member, 'wal', name) : [])),
  ];
  return members
    .flatMap((name) => filesOf(folder.path('etcd', name, 'member')))
    .flatMap((file) => {
      if (statSync(file).size > MAX_FILE_BYTES) throw new ClusterError(`${file} is too large to search`);
      return [...secretsIn(readFileSync(file))];
    });
}

/** Asks etcd, or else searches its files, which needs the rights of whoever started it. */
export async function storedSecrets(folder: DataFolder): Promise<SecretData[]> {
  const config = requireConfig(folder);
  if (encryptionFile(config)) throw new ClusterError('they are encrypted in etcd');
  if (!listProcesses(folder).some(({ name }) => name.startsWith('etcd'))) return readEtcdFiles(folder);
  return askEtcd(new LocalCluster(folder, config)).catch(() => readEtcdFiles(folder));
}
