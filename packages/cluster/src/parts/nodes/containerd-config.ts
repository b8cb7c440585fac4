import { mkdirSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent, readIfPresent, removeIfEmpty, writePrivate } from '../../system/files.ts';
import { mayLowerOomScore } from '../../system/processes.ts';
import { machineArchitecture, SANDBOX_IMAGE } from '../images/names.ts';

export const CONTAINERD_SOCKET = '/run/containerd/containerd.sock';

export interface ContainerdSettings {
  /** Gets `config.toml`, the registries' settings, and under `root` the images and containers. */
  folder: string;
  /** The id of a user who may use its socket, as root may. */
  socketOwner?: number;
  cniBinDir: string;
  cniConfDir: string;
  /** Is asked first for the images of every registry. */
  registryMirror?: string;
  /** Where the node reaches the registry that the machine knows as `localhost:PORT`. */
  localRegistry?: { host: string; port: number };
}

const OVERLAY_FILESYSTEM = 0x794c7630;
const quoted = JSON.stringify;

/** overlayfs cannot be stacked on itself, which is what a folder inside a container often is. */
export function snapshotterFor(folder: string): 'overlayfs' | 'native' {
  return statfsSync(folder).type === OVERLAY_FILESYSTEM ? 'native' : 'overlayfs';
}

function renderConfig({ folder, socketOwner = 0, cniBinDir, cniConfDir }: ContainerdSettings): string {
  return `version = 2
root = ${quoted(join(folder, 'root'))}
state = "/run/containerd"
oom_score = ${mayLowerOomScore() ? -999 : 0}
# This plugin would make /opt/containerd on the machine.
disabled_plugins = ["io.containerd.internal.v1.opt"]

[grpc]
address = ${quoted(CONTAINERD_SOCKET)}
uid = ${socketOwner}

[ttrpc]
address = ${quoted(`${CONTAINERD_SOCKET}.ttrpc`)}

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = ${quoted(SANDBOX_IMAGE)}
# No pod gets a lower score than containerd has. Without CAP_SYS_RESOURCE, one that asked for it would not start.
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = ${quoted(snapshotterFor(folder))}

# Without this table, containerd 2 ignores the snapshotter above.
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

# containerd 2 imports and pulls through this service, which by itself unpacks for overlayfs only.
[[plugins."io.containerd.transfer.v1.local".unpack_config]]
platform = ${quoted(`linux/${machineArchitecture}`)}
snapshotter = ${quoted(snapshotterFor(folder))}

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = ${quoted(cniBinDir)}
conf_dir = ${quoted(cniConfDir)}

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = ${quoted(join(folder, 'certs.d'))}
`;
}

/** containerd reads these files at every pull. Before 1.7 it knows no `_default`, so Docker Hub is named too. */
function writeMirror(folder: string, mirror: string | undefined): void {
  const servers = { 'docker.io': 'server = "https://registry-1.docker.io"\n', _default: '' };
  for (const [registry, server] of Object.entries(servers)) {
    const file = join(folder, 'certs.d', registry, 'hosts.toml');
    const naming = (url: string) => `${server}[host.${quoted(url)}]\ncapabilities = ["pull", "resolve"]\n`;
    const present = readIfPresent(file);
    // A file in any other form is the user's own.
    const isGenerated = present === naming(present?.match(/^\[host\."(.*)"\]$/m)?.[1] ?? '');
    if (mirror) writePrivate(file, naming(mirror));
    else if (isGenerated) rmSync(file);
  }
}

const LOCAL_REGISTRY_MARK = '# Written by Coracle, for `up --registry`.\n';

/** A node has a loopback of its own, so the names that the user pushes to are led to the machine. */
function writeLocalRegistry({ folder, localRegistry }: ContainerdSettings): void {
  const hosts = join(folder, 'certs.d');
  const fileOf = (name: string) => join(hosts, name, 'hosts.toml');
  const names = localRegistry ? ['localhost', '127.0.0.1'].map((host) => `${host}:${localRegistry.port}`) : [];
  for (const name of listIfPresent(hosts).filter((each) => /^(localhost|127\.0\.0\.1):\d+$/.test(each))) {
    if (names.includes(name) || !readIfPresent(fileOf(name))?.startsWith(LOCAL_REGISTRY_MARK)) continue;
    rmSync(fileOf(name));
    removeIfEmpty(join(hosts, name));
  }
  if (!localRegistry) return;
  const url = quoted(`http://${localRegistry.host}:${localRegistry.port}`);
  const text = `${LOCAL_REGISTRY_MARK}server = ${url}\n[host.${url}]\ncapabilities = ["pull", "resolve"]\n`;
  for (const name of names) writePrivate(fileOf(name), text);
}

/** Writes `config.toml` and the registry settings into `settings.folder`. */
export function writeContainerdConfig(settings: ContainerdSettings): void {
  mkdirSync(settings.folder, { recursive: true });
  mkdirSync(settings.cniConfDir, { recursive: true });
  writePrivate(join(settings.folder, 'config.toml'), renderConfig(settings));
  writeMirror(settings.folder, settings.registryMirror);
  writeLocalRegistry(settings);
}
