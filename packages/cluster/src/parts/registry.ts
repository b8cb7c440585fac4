// The cluster's own image registry: Debian's docker-registry, on the machine's loopback.
import { existsSync } from 'node:fs';
import { type ConfigMap, messageOf } from '@coracle/api';
import type { Caller } from '../system/caller.ts';
import { readIfPresent, writePrivate } from '../system/files.ts';
import { findProgram } from '../system/programs.ts';
import { ownerBesideRoot } from './folder/owner.ts';
import type { LocalCluster } from './local-cluster.ts';
import type { Component } from './supervisor/component.ts';
import { answersOk } from './supervisor/probe.ts';

export const REGISTRY_NAME = 'registry';
export const DEFAULT_REGISTRY_PORT = 5000;

/**
 * A pod's packets leave with its node's address, so whatever a node reaches, its pods reach too. Nodes are therefore led
 * to a second process, which serves the same files and refuses to change them.
 */
export const READ_ONLY_REGISTRY_ADDRESS = '127.0.0.50';

function registryProcess({ folder }: LocalCluster, name: string, listener: string, access: object): Component {
  const file = folder.path('run', `${name}.json`);
  const settings = JSON.stringify({
    version: '0.1',
    log: { level: 'warn' },
    storage: { filesystem: { rootdirectory: folder.path('local-registry') }, ...access },
  });
  const program = findProgram('docker-registry') ?? 'docker-registry';
  return {
    name,
    // It takes every variable named REGISTRY_… for a setting, also those of other tools, so it gets only this one.
    command: ['env', '-i', `REGISTRY_HTTP_ADDR=${listener}`, program, 'serve', file],
    async prepare() {
      if (readIfPresent(file) !== settings) writePrivate(file, settings);
    },
    isReady: () => answersOk(`http://${listener}/v2/`),
  };
}

export function registryComponents(cluster: LocalCluster, port: number): Component[] {
  const readOnly = { maintenance: { readonly: { enabled: true }, uploadpurging: { enabled: false } } };
  const forNodes = registryProcess(cluster, 'registry-for-nodes', `${READ_ONLY_REGISTRY_ADDRESS}:${port}`, readOnly);
  return [
    registryProcess(cluster, REGISTRY_NAME, `127.0.0.1:${port}`, { delete: { enabled: true } }),
    ...(cluster.hasBridge ? [forNodes] : []),
  ];
}

/**
 * Whoever can push an image can run code in the cluster, and the registry has no password. So this nftables chain lets
 * only root and the folder's owner connect to it, or answer in its place while it is down. Docker pushes as root.
 */
export function registryGuard({ folder, config: { registry: port } }: LocalCluster): string {
  if (!port) return '';
  const addresses = `{ 127.0.0.1, ${READ_ONLY_REGISTRY_ADDRESS} }`;
  const strangers = `meta skuid != { 0, ${ownerBesideRoot(folder)?.uid ?? 0} }`;
  return `
  chain registry {
    type filter hook output priority 0;
    ip daddr ${addresses} tcp dport ${port} tcp flags & (syn | ack) == syn ${strangers} reject with tcp reset
    ip saddr ${addresses} tcp sport ${port} tcp flags & (syn | ack) == syn | ack ${strangers} drop
  }`;
}

const CONFIG_MAPS = '/api/v1/namespaces/kube-public/configmaps';
const ANNOUNCEMENT = 'local-registry-hosting';
const KEY = 'localRegistryHosting.v1';
const MANAGED_BY = 'app.kubernetes.io/managed-by';

/** The form of KEP-1755, in which Tilt and other tools look for a local registry. */
const announcementOf = (port: number) => `host: "localhost:${port}"
hostFromContainerRuntime: "localhost:${port}"
`;

/** Makes the announcement say what is so. One that the user wrote, for a registry of their own, is left alone. */
export async function announceRegistry(cluster: LocalCluster, { notify }: Caller): Promise<void> {
  const { registry: port, initialized } = cluster.config;
  if (!port && !initialized && !existsSync(cluster.folder.path('run', 'registry.json'))) return;
  const path = `${CONFIG_MAPS}/${ANNOUNCEMENT}`;
  const change = async (...request: Parameters<LocalCluster['askApi']>) => {
    const { status, body } = await cluster
      .askApi(...request)
      .catch((error) => ({ status: 503, body: messageOf(error) }));
    // The cluster must come up even if, say, a webhook that refuses this is one of its own pods.
    if (status >= 300) notify?.(`kube-public/${ANNOUNCEMENT} is out of date, and \`up\` will try again: ${body}`);
  };

  const { status, body } = await cluster.askApi(path);
  const present: ConfigMap | undefined = status === 200 ? JSON.parse(body) : undefined;
  if (present && present.metadata.labels?.[MANAGED_BY] !== 'coracle') {
    if (port)
      notify?.(`kube-public/${ANNOUNCEMENT} is not Coracle's. To announce this registry, delete it and run \`up\`.`);
    return;
  }
  if (!port) return present && change(path, 'DELETE');
  const data = { [KEY]: announcementOf(port) };
  const metadata = { name: ANNOUNCEMENT, labels: { [MANAGED_BY]: 'coracle' } };
  if (!present) await change(CONFIG_MAPS, 'POST', { apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
  else if (present.data?.[KEY] !== data[KEY]) await change(path, 'PATCH', { data });
}
