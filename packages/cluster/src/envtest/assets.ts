// envtest runs the programs `etcd`, `kube-apiserver` and `kubectl` from one folder. Ours are shell scripts that end in
// `exec`, so that the process which envtest signals is the real one.
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { shellWord } from '../parts/folder/data-folder.ts';
import { ClusterError, hasCode } from '../system/cluster-error.ts';
import { readIfPresent } from '../system/files.ts';
import { installationRoot, tunedNode } from '../system/installation.ts';
import { controlPlanePrograms, findProgram, requirePrograms, succeeds } from '../system/programs.ts';
import { requireVersions } from '../system/versions.ts';
import { MAX_SIMULATED_NODES } from './limits.ts';

/** File name to content. */
type Scripts = Record<string, string>;

const script = (...lines: string[]) => ['#!/bin/sh', '# Written by `coracle envtest`.', ...lines, ''].join('\n');
const exec = (...command: string[]) => `exec ${command.map(shellWord).join(' ')} "$@"`;

/** The test's own flags come last, and so win. */
async function etcdScript(): Promise<string> {
  const etcd = findProgram('etcd') ?? 'etcd';
  // envtest asks for this if `--help` names it, which some releases that have it do not.
  const noSync = (await succeeds(etcd, ['--unsafe-no-fsync', '--version'])) ? ['--unsafe-no-fsync'] : [];
  return script(
    '# A lone member waits out an election timeout before it serves. The two timings must fit each other.',
    'case "$*" in',
    '  *-heartbeat-interval* | *-election-timeout*) ;;',
    '  *) set -- --heartbeat-interval=20 --election-timeout=100 "$@" ;;',
    'esac',
    exec(etcd, ...noSync),
  );
}

/** Few suites run it, so it may be missing. */
function kubectlScript(): string {
  const kubectl = findProgram('kubectl');
  if (kubectl) return script(exec(kubectl));
  return script('echo "kubectl is missing. Install it, and run coracle envtest again." >&2', 'exit 127');
}

/** Suites that start side by side may be running these files, so each is replaced in one step or not at all. */
function writeScripts(folder: string, scripts: Scripts): string {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(scripts)) {
    if (readIfPresent(join(folder, name)) === content) continue;
    const draft = join(folder, `.${name}.${randomUUID()}`);
    writeFileSync(draft, content, { mode: 0o755 });
    renameSync(draft, join(folder, name));
  }
  return folder;
}

function cacheFolder(): string {
  const chosen = process.env.XDG_CACHE_HOME ?? '';
  return isAbsolute(chosen) ? chosen : join(homedir(), '.cache');
}

/** Returns the folder. It is named after its content, so that other options or another installation get their own. */
export async function envtestAssets(controllers?: { simulatedNodes?: number | undefined }): Promise<string> {
  const nodes = controllers?.simulatedNodes ?? 1;
  if (nodes > MAX_SIMULATED_NODES) throw new ClusterError(`--simulated-nodes can be at most ${MAX_SIMULATED_NODES}.`);
  requirePrograms(controlPlanePrograms);
  requireVersions(['etcd']);
  const options = controllers ? ['--controllers', `--simulated-nodes=${nodes}`] : [];
  const scripts: Scripts = {
    etcd: await etcdScript(),
    'kube-apiserver': script(exec(...tunedNode(), join(installationRoot(), 'bin/kube-apiserver.js'), ...options)),
    kubectl: kubectlScript(),
  };
  const digest = createHash('sha256').update(JSON.stringify(scripts)).digest('hex').slice(0, 16);
  try {
    return writeScripts(join(cacheFolder(), 'coracle/envtest', digest), scripts);
  } catch (error) {
    // The user of a CI container often has no home.
    if (!hasCode(error, 'EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOTDIR', 'ERR_SYSTEM_ERROR')) throw error;
    return writeScripts(mkdtempSync(join(tmpdir(), 'coracle-envtest-')), scripts);
  }
}
