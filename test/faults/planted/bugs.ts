import type { CheckName } from '../checks/index.ts';

export interface Bug {
  caughtBy: CheckName;
  /** Words of the violation, where a cluster that is merely slow would fail the same check. */
  saying?: RegExp;
  /** The faults that bring it out. */
  faults: string[];
  /** Under `packages`. */
  file: string;
  /** Must occur exactly once in the file. */
  find: string;
  replace: string;
}

const times = (count: number, ...faults: string[]) => Array.from({ length: count }, () => faults).flat();

export const bugs: Record<string, Bug> = {
  'reads-skip-etcd': {
    caughtBy: 'linearizable',
    faults: times(2, 'partition-apiserver'),
    file: 'apiserver/src/core/read/get.ts',
    find: 'storage.catchUp()',
    replace: 'Promise.resolve()',
  },
  'unanswered-write-is-resent': {
    caughtBy: 'linearizable',
    faults: times(4, 'pause-quorum'),
    file: 'apiserver/src/core/storage/etcd/etcd.ts',
    find: "if (outcome !== 'unreachable' || attempt",
    replace: "if (outcome === 'refused' || outcome === 'full' || attempt",
  },
  'resume-skips-rest-of-transaction': {
    caughtBy: 'watches',
    faults: times(4, 'pause-apiserver'),
    file: 'apiserver/src/core/watch/watches.ts',
    find: 'history.after(from)',
    replace: 'history.after(from | 127)',
  },
  'bookmark-runs-ahead': {
    caughtBy: 'watches',
    faults: times(4, 'pause-apiserver'),
    file: 'apiserver/src/core/watch/watcher.ts',
    find: 'String(bookmark)',
    replace: 'String(bookmark + 128)',
  },
  'claims-are-not-compared': {
    caughtBy: 'unique',
    faults: times(4, 'pause-etcd'),
    file: 'apiserver/src/core/storage/storage.ts',
    find: 'key: CLAIMS_PREFIX + name, expected: 0',
    replace: 'key: CLAIMS_PREFIX + name, expected: undefined',
  },
  'quota-is-not-compared': {
    caughtBy: 'unique',
    faults: times(4, 'pause-etcd'),
    file: 'apiserver/src/core/storage/storage.ts',
    find: 'return { key, expected, payload',
    replace: "return { key, expected: collection === 'resourcequotas' && companions[0] ? undefined : expected, payload",
  },
  'bound-pod-is-bound-again': {
    caughtBy: 'unique',
    faults: times(2, 'pause-etcd'),
    file: 'apiserver/src/features/built-in/binding.ts',
    find: 'if (pod.spec.nodeName) return',
    replace: 'if (false) return',
  },
  'collector-needs-to-see-the-delete': {
    caughtBy: 'converged',
    saying: /is an orphan/,
    faults: times(4, 'kill-between-writes', 'kill-controller-manager'),
    file: 'controller-manager/src/garbage/collector.ts',
    find: "if (owner?.metadata.uid !== reference.uid) return 'absent';",
    replace: "if (!owner) return 'present';",
  },
  'agent-starts-from-its-checkpoint': {
    caughtBy: 'no-revival',
    faults: times(3, 'kill-nodeagent', 'pause-nodeagent'),
    file: 'nodeagent/src/pods/manager.ts',
    find: 'pods.subscribe((change) => this.#podChanged(change));',
    replace: `const fs = process.getBuiltinModule('fs');
      const file = process.argv.join().match(/--root-dir=([^,]+)/)[1] + '.checkpoint';
      const remembered = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\\n') : [];
      pods.subscribe((change) => {
        if (change.type === 'added') fs.appendFileSync(file, JSON.stringify(change) + '\\n');
        this.#podChanged(change);
      });
      for (const line of remembered) this.#podChanged(JSON.parse(line));`,
  },
  'agent-takes-absence-for-an-order': {
    caughtBy: 'volumes',
    faults: times(2, 'kill-nodeagent'),
    file: 'nodeagent/src/real/local-volumes.ts',
    find: 'const changed = new Wakeup();',
    replace: `const changed = new Wakeup();
      const volumes = informers.of({ ...Nodes, kind: 'PersistentVolume', plural: 'persistentvolumes' });
      for (const { name } of folders.list()) if (!volumes.get({ name })) await folders.remove(name);`,
  },
  'node-status-never-settles': {
    caughtBy: 'quiet',
    saying: /still writes nodes/,
    faults: ['kill-nodeagent'],
    file: 'nodeagent/src/node/reporter.ts',
    find: 'const status = nodeStatus(node.status, current);',
    replace: `const status = structuredClone(nodeStatus(node.status, current));
      status.nodeInfo.bootID = String(Math.floor(Date.now() / 2000));`,
  },
};

export function withBug(source: string, { file, find, replace }: Bug): string {
  const parts = source.split(find);
  if (parts.length === 2) return parts.join(replace);
  throw new Error(
    `${file} has ${parts.length - 1} places with "${find}". Bring test/faults/planted/bugs.ts up to date.`,
  );
}
