// Puts a change to an object into one line, which names the fields that differ.
import { type ContainerState, type Event, isPlainObject, type KubeObject } from '@coracle/api';
import type { StoredChange } from './api-server.ts';

/** What follows from other fields, or is copied from a template without a decision. */
const UNSHOWN = new RegExp(
  [
    '^(apiVersion|kind|data|metadata\\.(name|generateName|namespace|uid|resourceVersion|generation|creationTimestamp))',
    '^metadata\\.(managedFields|deletionGracePeriodSeconds|labels\\.(pod-template-hash|hash|controller-uid|job-name))',
    '^spec\\.(?!replicas|minReadySeconds|nodeName|hostname|subdomain|volumes)',
    '^status\\.(fullyLabeledReplicas|qosClass|hostIP|podIPs)',
    '\\.(containerID|image|imageID|resources|allocatedResources|user|volumeMounts|message)(\\.|$)',
  ].join('|'),
);

type Item = Record<string, unknown>;

/** Every field that is set, by its path. Keys lose their domain, and the items of a list go by their names. */
function* fieldsOf(value: unknown, path: string): Generator<[string, string]> {
  if (!value || UNSHOWN.test(path)) return;
  if (/\.(state|lastState)$/.test(path)) yield* stateField(path, value);
  else if (isPlainObject(value)) {
    const fields = Object.entries(value);
    for (const [key, field] of fields) yield* fieldsOf(field, `${path}${path && '.'}${withoutDomain(key)}`);
  } else if (!Array.isArray(value)) yield [path, String(value)];
  else if (path.endsWith('conditions')) yield* value.map(conditionField);
  else if (path.endsWith('ownerReferences')) yield* value.map(ownerField);
  else if (value.every(isPlainObject)) for (const { name, ...item } of value) yield* fieldsOf(item, `${path}.${name}`);
  else yield [path, value.map(withoutDomain).join()];
}

const withoutDomain = (key: string) => key.replace(/^.*\//, '');
const conditionField = ({ type, status, reason }: Item): [string, string] => [
  `${type}`,
  reason ? `${status}(${reason})` : `${status}`,
];
const ownerField = ({ kind, name }: Item): [string, string] => ['owner', `${kind}/${name}`.toLowerCase()];

function* stateField(path: string, { running, waiting, terminated }: ContainerState): Generator<[string, string]> {
  if (running) yield [path, 'running'];
  if (waiting) yield [path, `waiting(${waiting.reason})`];
  if (terminated) yield [path, `terminated(${terminated.exitCode})`];
}

function differences({ before, after }: StoredChange): string[] {
  const [old, now] = [new Map(fieldsOf(before, '')), new Map(fieldsOf(after, ''))];
  const changed = [...now].filter(([path, value]) => old.get(path) !== value).map((field) => field.join('='));
  const cleared = [...old]
    .filter(([path]) => !now.has(path))
    .map(([path, value]) => (/^\d+$/.test(value) ? `${path}=0` : value === 'true' ? `${path}=false` : `-${path}`));
  const fields = [...changed, ...cleared].map((field) =>
    field.replace(/^(-?)(metadata|status)\.(\w+Statuses\.)?/, '$1'),
  );
  return fields.sort();
}

const referenceTo = ({ kind, metadata }: KubeObject): string => `${kind.toLowerCase()}/${metadata.name}`;

/** An agent's registration and heartbeats. */
export function isAboutNode({ after }: StoredChange): boolean {
  const kind = after?.kind === 'Event' ? (after as Event).involvedObject.kind : after?.kind;
  return kind === 'Node' || kind === 'Lease';
}

export function describeChange({ before, after }: StoredChange): string {
  const object = after ?? before;
  if (!object) throw new Error('a change has no object');
  if (object.kind === 'Event') {
    const { involvedObject, type, reason, message } = object as Event;
    return `event ${involvedObject.kind?.toLowerCase()}/${involvedObject.name} ${type} ${reason}: ${message}`;
  }
  if (!after) return `remove ${referenceTo(object)}`;
  if (after.metadata.deletionTimestamp && !before?.metadata.deletionTimestamp) return `delete ${referenceTo(object)}`;
  const fields = differences({ before, after });
  // The server sets a new object's status, and the selector its `app` label.
  const shown = before ? fields : fields.filter((field) => !/^(phase=|labels\.app=)/.test(field));
  return [before ? 'update' : 'create', referenceTo(object), ...shown].join(' ');
}

/** Short names for what a reader could not remember: `v1` for the first template's hash, an object's name for its uid. */
export class Aliases {
  readonly #short = new Map<string, string>();
  #templates = 0;

  learn({ metadata: { name, uid, labels = {} } }: KubeObject): void {
    const hash = labels['pod-template-hash'] ?? labels['controller.kubernetes.io/hash'];
    if (hash && !this.#short.has(hash)) this.#short.set(hash, `v${++this.#templates}`);
    this.#short.set(uid, `uid(${this.shorten(name)})`);
  }

  shorten(text: string): string {
    return [...this.#short].reduce((result, [long, short]) => result.replaceAll(long, short), text);
  }

  lengthen(name: string): string {
    return [...this.#short].reduce((result, [long, short]) => result.replace(`-${short}`, `-${long}`), name);
  }
}
