import {
  chmodSync,
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Pod } from '@coracle/api';
import type { Host, Housekeeping, VolumeSource } from '../../model/host.ts';
import { readIfPresent } from '../../system/files.ts';
import { runProgram } from '../../system/programs.ts';
import { parseResolvConf } from '../../system/resolv-conf.ts';
import { yieldIfBusy } from '../../system/timing.ts';
import { removeProjected, writeAtomically } from '../files/atomic-files.ts';
import { openWithin } from '../files/confined-paths.ts';
import { ConfinedRoot } from '../files/confined-root.ts';
import { makeOpenFolder, nodePath, prepareHostPath } from '../files/host-path.ts';
import { LocalFolders } from '../files/local-folders.ts';
import { LogLinks } from '../files/log-links.ts';
import { giveLogToOwnerOf } from '../files/log-owner.ts';
import { mountMemory, unmountAll, unmountAndRemove } from '../files/mounts.ts';
import { giveToGroup } from '../files/ownership.ts';
import { discardFiles } from '../files/pod-files.ts';
import { CONTAINER_LOGS, POD_LOGS } from '../files/system-folders.ts';
import { tailLog } from '../server/container-log.ts';
import { PodCgroups } from './cgroups.ts';
import { linuxHousekeeping } from './housekeeping.ts';
import { type LogLimits, rotatedLogs, rotateLog } from './log-rotation.ts';
import { describeMachine, lowerOwnOomScore } from './machine.ts';
import { checkNetwork } from './network-checks.ts';

export interface LinuxHostOptions {
  rootDir: string;
  podLogsDir: string;
  hostPathRoot: string;
  cgroupRoot: string;
  resolvConf: string;
  logLimits: LogLimits;
  /** 0 for no limit. */
  podMaxPids: number;
}

export interface LinuxHost extends Host {
  /** A tmpfs that only root may enter. */
  readonly memoryFolder: string;
  readonly housekeeping: Housekeeping;
  readonly localFolders: LocalFolders;
  findCgroup: PodCgroups['find'];
  /** A handle on a path of the node, as a hostPath volume would show it. */
  openNodePath(path: string): Promise<number>;
}

/**
 * A real node's machine. Under the root folder, `pods/UID` holds a pod's hosts file, termination messages,
 * emptyDirs and subPath mounts. `memory` is one tmpfs for the Secrets, ConfigMaps and tokens of all pods, so
 * that they never touch the disk and starting a pod needs no mount of its own.
 */
export async function openLinuxHost(options: LinuxHostOptions): Promise<LinuxHost> {
  lowerOwnOomScore();
  const root = realFolder(options.rootDir);
  const logs = realFolder(options.podLogsDir);
  const hostPathRoot = realFolder(options.hostPathRoot);
  const localFolders = new LocalFolders(root, hostPathRoot);
  const [pods, memory] = [join(root, 'pods'), join(root, 'memory')];
  mkdirSync(pods, { recursive: true, mode: 0o700 });
  await mountMemory(memory, 'mode=0700,nodev,nosuid');
  const cgroups = new PodCgroups(options.cgroupRoot);
  const isMachine = hostPathRoot === '/';
  const links = realFolder(isMachine && options.podLogsDir === POD_LOGS ? CONTAINER_LOGS : join(root, 'log-links'));
  const logLinks = new LogLinks(links, { real: logs, shown: isMachine ? logs : POD_LOGS });
  const confined = isMachine
    ? undefined
    : new ConfinedRoot(hostPathRoot, join(root, 'mounts'), { pods: logs, containers: links });

  const messageFile = (podUid: string, name: string, attempt: number) =>
    join(pods, podUid, 'messages', `${name}.${attempt}`);
  const logDirectory = ({ metadata }: Pod) => join(logs, logFolderName(metadata));
  const logFolders = () =>
    readdirSync(logs).map((name) => ({ path: join(logs, name), podUid: /^.+_.+_([0-9a-f-]{36})$/.exec(name)?.[1] }));

  async function makeVolume(podUid: string, name: string, source: VolumeSource, group?: number): Promise<string> {
    if (source.type === 'hostPath') {
      await confined?.systemFolders.mountFor(source.path);
      return prepareHostPath(hostPathRoot, source.path, source.expected);
    }
    if (source.type === 'local') {
      if (source.create) localFolders.ensure(source.create);
      return existingFolder(hostPathRoot, source.path);
    }
    const path = source.type === 'files' ? join(memory, podUid, name) : join(pods, podUid, 'volumes', name);
    if (source.type === 'files') {
      await writeAtomically(path, source.files, group);
      for (const point of source.mountPoints) {
        await yieldIfBusy();
        closeSync(openWithin(path, point));
      }
    }
    if (source.type === 'scratch') makeOpenFolder(path);
    if (source.type === 'memory') await mountMemory(path, `mode=1777,size=${source.sizeBytes}`);
    return path;
  }

  return {
    localFolders,
    memoryFolder: memory,
    findCgroup: (...which) => cgroups.find(...which),
    async openNodePath(path) {
      await confined?.systemFolders.mountFor(path);
      return openWithin(hostPathRoot, path, { escapes: 'confine', makesFolders: false });
    },
    machine: describeMachine(root, cgroups),
    seccompDirectory: join(root, 'seccomp'),
    housekeeping: linuxHousekeeping(
      { root, logs, podFolder: (uid) => join(pods, uid), logDirectory, messageFile },
      cgroups,
    ),
    resolver: () => parseResolvConf(readIfPresent(options.resolvConf)),
    hostsFile: () => readIfPresent('/etc/hosts'),
    check: checkNetwork,

    async mountVolume(podUid, name, source, ownership) {
      const path = await makeVolume(podUid, name, source, ownership?.group);
      if (!ownership || source.type === 'files' || source.type === 'hostPath') return path;
      const base = source.type === 'local' ? hostPathRoot : root;
      await giveToGroup(base, relative(base, path), ownership);
      return path;
    },
    async pinMount({ podUid, container, index }, volumePath, subPath) {
      const key = `${container}.${index}`;
      if (!confined?.holds(volumePath))
        return {
          path: subPath ? await bindWithin(volumePath, subPath, join(pods, podUid, 'sub-paths', key)) : volumePath,
        };
      // By this folder an agent that restarts knows that the pod has something to release.
      mkdirSync(join(pods, podUid), { recursive: true });
      return confined.pin(podUid, key, volumePath, subPath);
    },
    showsProcesses: (podUid, container) => confined?.showsProcesses(podUid, container ? `${container}.` : '') ?? false,
    writeHostsFile: (podUid, text) => writeShared(join(pods, podUid, 'hosts'), text, 0o644),

    logDirectory,
    prepareRun(pod, name, attempt) {
      const message = writeShared(messageFile(pod.metadata.uid, name, attempt), '', 0o666);
      mkdirSync(join(logDirectory(pod), name), { recursive: true });
      return message;
    },
    linkLog(pod, name, containerId, logPath) {
      const log = join(logDirectory(pod), logPath);
      logLinks.add(pod, name, containerId, log);
      giveLogToOwnerOf(logs, log);
    },
    async terminationMessage(podUid, run, { maxBytes, orLog }) {
      const message = await readEnd(messageFile(podUid, run.name, run.attempt), maxBytes);
      return message || !orLog || !existsSync(run.logPath)
        ? message
        : tailLog(run.logPath, 80, Math.min(maxBytes, 2048));
    },
    rotateLog({ logPath }, reopen, signal) {
      const reopenForOwner = () => reopen().then(() => giveLogToOwnerOf(logs, logPath));
      return rotateLog(logPath, options.logLimits, reopenForOwner, signal);
    },
    async removeRun(podUid, { name, attempt, logPath }) {
      logLinks.remove(logPath);
      for (const file of [messageFile(podUid, name, attempt), logPath, ...rotatedLogs(logPath)])
        await rm(file, { force: true });
    },

    cgroupParent: (podUid, driver) => cgroups.parent(podUid, driver),
    countOomKills: (podUid, driver) => cgroups.oomKills(podUid, driver),
    isFrozen: (podUid, driver) => cgroups.isFrozen(podUid, driver),
    limitPod: (podUid, limits, driver) => cgroups.limit(podUid, { ...limits, maxPids: options.podMaxPids }, driver),

    // The folder of logs may be shared with a kubelet, so what is in it says nothing of whose a pod is.
    listPodUids: () => [...readdirSync(pods), ...readdirSync(memory)].filter((name) => /^[0-9a-f-]{36}$/.test(name)),
    async releasePod(podUid, driver) {
      await confined?.release(podUid);
      await unmountAndRemove(join(pods, podUid, 'sub-paths'));
      const volumes = join(pods, podUid, 'volumes');
      await unmountAll(volumes);
      await discardFiles(volumes);
      await unmountAndRemove(volumes);
      await unmountAll(join(memory, podUid));
      await removeProjected(join(memory, podUid));
      await cgroups.remove(podUid, driver);
    },
    async removePod(podUid) {
      for (const { path } of logFolders().filter((folder) => folder.podUid === podUid)) {
        logLinks.remove(path);
        await rm(path, { recursive: true, force: true });
      }
      await unmountAndRemove(join(pods, podUid));
    },
  };
}

/** Log collectors read a pod's identity from this name. A file name has at most 255 bytes. */
function logFolderName({ namespace, name, uid }: Pod['metadata']): string {
  return `${`${namespace}_${name}`.slice(0, 254 - uid.length)}_${uid}`;
}

function realFolder(path: string): string {
  mkdirSync(path, { recursive: true });
  return realpathSync(path);
}

function existingFolder(root: string, path: string): string {
  const real = nodePath(root, path);
  if (!existsSync(real)) throw new Error(`path "${path}" does not exist`);
  return real;
}

/** Writes in place, because running containers have this very file mounted. */
function writeShared(path: string, text: string, mode: number): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: existsSync(path) && text ? 'r+' : 'w' });
  truncateSync(path, Buffer.byteLength(text));
  chmodSync(path, mode);
  return path;
}

/** Mounts the handle, not the path: the pod could swap a link into the path before the runtime used it. */
async function bindWithin(volumePath: string, subPath: string, target: string): Promise<string> {
  await unmountAndRemove(target);
  const descriptor = openWithin(volumePath, subPath);
  try {
    if (fstatSync(descriptor).isDirectory()) mkdirSync(target, { recursive: true });
    else writeShared(target, '', 0o600);
    await runProgram('mount', ['--no-canonicalize', '--bind', '/proc/self/fd/3', target], { descriptor });
    return target;
  } finally {
    closeSync(descriptor);
  }
}

async function readEnd(path: string, maxBytes: number): Promise<string> {
  if (!existsSync(path)) return '';
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const length = Math.min(size, maxBytes);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, size - length);
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await file.close();
  }
}
