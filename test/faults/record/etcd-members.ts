import { readFileSync } from 'node:fs';
import { Etcd } from '../../../packages/apiserver/src/core/storage/etcd/etcd.ts';
import type { TestCluster } from '../../support/cluster.ts';

/** A client that moves among `servers`. The caller closes it. */
export function connectToEtcd({ local }: TestCluster, servers = local.urls('etcd')): Etcd {
  const { certFile, keyFile } = local.pki.files('apiserver-to-etcd');
  const [ca, cert, key] = [local.pki.files('etcd-ca').certFile, certFile, keyFile].map((file) => readFileSync(file));
  return new Etcd({ servers, tls: { ca, cert, key } });
}
