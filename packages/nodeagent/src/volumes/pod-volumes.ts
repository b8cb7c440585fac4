import {
  localVolumePath,
  messageOf,
  objectKey,
  PersistentVolumeClaims,
  PersistentVolumes,
  type Pod,
  Quantity,
  type Volume,
} from '@coracle/api';
import type { NodeContext } from '../model/context.ts';
import type { VolumeSource } from '../model/host.ts';
import { allContainers, asProjection, type MountedClaim } from '../model/pod.ts';
import type { SourceReader } from '../model/sources.ts';
import { podLimits } from '../spec/resources.ts';
import { yieldIfBusy } from '../system/timing.ts';
import { FileAllowance, mountPointsIn, projectFiles } from './projection.ts';
import { PodTokens } from './tokens.ts';

const MOUNTED_AT_ONCE = 8;

export interface VolumesView {
  state: 'unmounted' | 'mounted' | 'released';
  /** When the projected ones are next to be written. */
  refreshAt: number;
}

const claimNameOf = ({ metadata }: Pod, { name, ephemeral, persistentVolumeClaim }: Volume) =>
  ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;

function asSource({ path, type = '' }: NonNullable<Volume['hostPath']>): VolumeSource {
  return { type: 'hostPath', path, expected: type };
}

/** The volumes of one pod: mounts each once, and keeps the projected ones up to date. */
export class PodVolumes {
  readonly #node: NodeContext;
  readonly #sources: SourceReader;
  readonly #tokens: PodTokens;
  readonly #paths = new Map<string, string>();
  #state: VolumesView['state'] = 'unmounted';
  #stale = true;

  constructor(node: NodeContext, sources: SourceReader) {
    this.#node = node;
    this.#sources = sources;
    this.#tokens = new PodTokens(node);
  }

  get view(): VolumesView {
    return { state: this.#state, refreshAt: this.#stale ? 0 : this.#tokens.renewAt };
  }

  get paths(): [name: string, path: string][] {
    return [...this.#paths];
  }

  /** Takes over what an earlier agent has mounted. */
  adopt(paths: PodVolumes['paths']): void {
    for (const [name, path] of paths) this.#paths.set(name, path);
    this.#state = 'mounted';
    this.#stale = false;
  }

  /** Something that the volumes show has changed. */
  invalidate(): void {
    this.#stale = true;
  }

  /** For a container that starts. A hostPath may have been deleted or replaced since the last one did. */
  async pathOf(pod: Pod, name: string): Promise<string> {
    const path = this.#paths.get(name);
    if (path === undefined) throw new Error(`cannot find volume "${name}" to mount into the container`);
    const hostPath = pod.spec.volumes?.find((volume) => volume.name === name)?.hostPath;
    return hostPath ? this.#node.host.mountVolume(pod.metadata.uid, name, asSource(hostPath)) : path;
  }

  /** As far as they are mounted. */
  claims(pod: Pod): MountedClaim[] {
    return (pod.spec.volumes ?? []).flatMap((volume) => {
      const [claim, path] = [claimNameOf(pod, volume), this.#paths.get(volume.name)];
      const isReadOnly = volume.persistentVolumeClaim?.readOnly === true;
      return claim && path !== undefined ? { volume: volume.name, claim, path, isReadOnly } : [];
    });
  }

  /** One volume's failure holds up no other's update. */
  async mount(pod: Pod, signal: AbortSignal): Promise<void> {
    this.#stale = false;
    const used = new Set(allContainers(pod).flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name)));
    const due = (pod.spec.volumes ?? []).filter(
      (each) => used.has(each.name) && (asProjection(each) || !this.#paths.has(each.name)),
    );
    const problems: string[] = [];
    const allowance = new FileAllowance();
    const mountOne = (volume: Volume) =>
      this.#mountOne(pod, volume, allowance).catch((error) => {
        const message = `MountVolume.SetUp failed for volume "${volume.name}" : ${messageOf(error)}`;
        this.#node.events.warning(pod, 'FailedMount', message);
        problems.push(message);
      });
    const queue = due.values();
    const mountInTurn = async () => {
      for (const volume of queue) if (!signal.aborted) await mountOne(volume);
    };
    await Promise.all(due.slice(0, MOUNTED_AT_ONCE).map(mountInTurn));
    signal.throwIfAborted();
    this.#stale ||= problems.length > 0;
    if (problems.length > 0) throw new Error(problems.join('; '));
    this.#state = 'mounted';
  }

  async release(pod: Pod): Promise<void> {
    await this.#node.host.releasePod(pod.metadata.uid, this.#node.monitor.info.cgroupDriver);
    this.#state = 'released';
  }

  async #mountOne(pod: Pod, volume: Volume, allowance: FileAllowance): Promise<void> {
    await yieldIfBusy();
    const { fsGroup, fsGroupChangePolicy } = pod.spec.securityContext ?? {};
    // An emptyDir starts out empty, so its files need no walk when a restarted agent meets it again.
    const onlyOnRootMismatch = fsGroupChangePolicy === 'OnRootMismatch' || volume.emptyDir !== undefined;
    const applies = fsGroup !== undefined && !volume.persistentVolumeClaim?.readOnly;
    const ownership = applies ? { group: Number(fsGroup), onlyOnRootMismatch } : undefined;
    const source = await this.#sourceOf(pod, volume, allowance);
    this.#paths.set(volume.name, await this.#node.host.mountVolume(pod.metadata.uid, volume.name, source, ownership));
  }

  async #sourceOf(pod: Pod, volume: Volume, allowance: FileAllowance): Promise<VolumeSource> {
    const { name, emptyDir, hostPath, ephemeral, ...other } = volume;
    const { machine } = this.#node.host;
    const projection = asProjection(volume);
    if (projection) {
      // Nothing in a simulated pod could use a token, and asking for one is most of what a pod would cost.
      if (machine.simulated && projection.sources?.some((each) => each.serviceAccountToken)) return { type: 'scratch' };
      const allocatable = this.#node.object().status.allocatable ?? {};
      const inputs = { pod, allocatable, sources: this.#sources, tokens: this.#tokens, allowance };
      return { type: 'files', files: await projectFiles(projection, inputs), mountPoints: mountPointsIn(name, pod) };
    }
    if (emptyDir?.medium === 'Memory') {
      const bounds = [
        Quantity.parse(emptyDir.sizeLimit ?? 0).value,
        podLimits(pod).memoryLimitInBytes,
        machine.memoryBytes,
      ];
      return { type: 'memory', sizeBytes: Math.min(...bounds.filter((bytes) => bytes > 0)) };
    }
    if (emptyDir?.medium) throw new Error(`this node does not support the medium ${emptyDir.medium}`);
    if (emptyDir) return { type: 'scratch' };
    if (hostPath) return asSource(hostPath);
    const claimName = claimNameOf(pod, volume);
    if (claimName) return this.#claimed(pod, claimName, ephemeral && pod.metadata.uid);
    throw new Error(`this node does not support ${Object.keys(other).join()} volumes`);
  }

  async #claimed({ metadata }: Pod, claimName: string, ownerUid?: string): Promise<VolumeSource> {
    const { client } = this.#node;
    const claim = await client.get(PersistentVolumeClaims, { namespace: metadata.namespace, name: claimName });
    if (ownerUid && !claim.metadata.ownerReferences?.some(({ uid }) => uid === ownerUid)) {
      throw new Error(`PVC ${metadata.namespace}/${claimName} was not created for pod ${metadata.name}`);
    }
    const volume = claim.spec.volumeName
      ? await client.get(PersistentVolumes, { name: claim.spec.volumeName })
      : undefined;
    if (volume?.spec.claimRef?.uid !== claim.metadata.uid)
      throw new Error(`PVC ${metadata.namespace}/${claimName} is not bound`);
    const { local, hostPath } = volume.spec;
    if (hostPath) return asSource(hostPath);
    if (!local)
      throw new Error(`this node supports only local and hostPath volumes, which ${volume.metadata.name} is not`);
    const { name } = volume.metadata;
    const create = local.path === localVolumePath(name) ? { name, claim: objectKey(claim.metadata) } : undefined;
    return { type: 'local', path: local.path, create };
  }
}
