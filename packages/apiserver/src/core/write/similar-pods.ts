// Most pods differ from the one before only in their names. What is a pure function of the rest is worked out once:
// decoding, defaults, managed fields and the canonical form of the spec. Admission still sees and may change each pod.
import {
  BoundedMap,
  endOfValue,
  findMember,
  type KubeObject,
  type ManagedFieldsEntry,
  type Pod,
  Pods,
  parseJson,
  stringifyJson,
  timestamp,
} from '@coracle/api';
import { normalizeInSteps, paced } from '@coracle/schema';
import { type Call, type ClientCall, shapeFor } from '../request/call.ts';
import { MAX_SHARED_LENGTH, share } from '../storage/format/shared-parts.ts';

const MAX_REMEMBERED = 128;
const PLAIN_NAME = /^"[a-z0-9.-]{1,253}"$/;

interface Decoded {
  /** Without its managed fields. */
  readonly json: string;
  readonly entry: ManagedFieldsEntry;
}

/** By all that decoding depends on. */
const decodedBodies = new BoundedMap<string, Decoded>(MAX_REMEMBERED);
/** By the JSON of a spec as admission left it. */
const canonicalSpecs = new BoundedMap<string, Pod['spec']>(MAX_REMEMBERED);
/** The requests whose pods are small enough. */
const eligible = new WeakSet<object>();

/** Gives what `decode` would make of a create's body: a fresh object, with its defaults and its managed fields. */
export async function decodeUnlessSimilar(call: ClientCall, decode: () => Promise<KubeObject>): Promise<KubeObject> {
  const { request } = call;
  const body = call.kind.resource === Pods ? await request.readBody() : undefined;
  // Of two names the last one counts, and only a warning or a refusal tells that there were two.
  if (!body || body.length > MAX_SHARED_LENGTH || request.query.get('fieldValidation') === 'Ignore') return decode();
  eligible.add(request);
  const contentType = request.incoming.headers['content-type'];
  const { name, rest } = splitName(body, contentType);
  const key = [call.namespace, call.manager, contentType, name ? 'named' : '', rest].join('\n');
  // A header can be far longer than the body.
  if (key.length > MAX_SHARED_LENGTH) return decode();
  const known = decodedBodies.get(key);
  if (known) {
    const pod = revive(known, name);
    request.body = pod;
    request.objectName = pod.metadata.name;
    return pod;
  }
  const pod = await decode();
  const isFlawless = !request.error && !request.response.hasHeader('Warning');
  if (isFlawless && (!name || name === pod.metadata.name) && !mayNameManagers(rest, contentType)) remember(key, pod);
  return pod;
}

/** The body, one character for each byte, and apart from it the name if that is plain to see. */
function splitName(body: Buffer, contentType: string | undefined): { name?: string; rest: string } {
  const text = body.toString('latin1');
  const metadata = contentType === 'application/json' ? findMember(body, 0, 'metadata') : undefined;
  const start = metadata && findMember(body, metadata, 'name');
  const quoted = start ? text.slice(start, endOfValue(body, start)) : '';
  if (!start || !PLAIN_NAME.test(quoted)) return { rest: text };
  // A slice of the text would keep all of it alive for as long as the name.
  const name = body.toString('latin1', start + 1, start + quoted.length - 1);
  return { name, rest: `${start}:${text.slice(0, start)}${text.slice(start + quoted.length)}` };
}

/** An entry that the client gave keeps its time, and one that the server made does not. */
function mayNameManagers(text: string, contentType: string | undefined): boolean {
  return /yaml/i.test(contentType ?? '') || text.includes('FieldsV1') || text.includes('\\u');
}

function remember(key: string, pod: KubeObject): void {
  const [entry, ...others] = pod.metadata.managedFields ?? [];
  const json = stringifyJson({ ...pod, metadata: { ...pod.metadata, managedFields: undefined } });
  if (!entry?.fieldsV1 || others.length > 0 || json.length > MAX_SHARED_LENGTH) return;
  const fieldsV1 = share(entry.fieldsV1);
  if (!fieldsV1) return;
  entry.fieldsV1 = fieldsV1;
  decodedBodies.set(key, { json, entry: { ...entry } });
}

function revive({ json, entry }: Decoded, name: string | undefined): KubeObject {
  // It was encoded from one.
  const pod = parseJson(json) as KubeObject;
  if (name) pod.metadata.name = name;
  pod.metadata.managedFields = [{ ...entry, time: timestamp() }];
  return pod;
}

/** The canonical form of a new object. A pod's spec may be a shared one, which is frozen. */
export async function normalizeNew({ kind, request }: Call, object: KubeObject): Promise<KubeObject> {
  const normalized = (value: KubeObject, canonical?: Set<unknown>) =>
    paced(normalizeInSteps(value, shapeFor(kind), { keepsNulls: true, canonical }), request);
  if (!request || !eligible.has(request)) return normalized(object);
  // Only requests for pods are eligible.
  const key = stringifyJson((object as Pod).spec);
  const known = canonicalSpecs.get(key);
  if (known) return normalized(Object.assign(object, { spec: known }), new Set([known]));
  const pod = (await normalized(object)) as Pod;
  const spec = key.length <= MAX_SHARED_LENGTH ? share(pod.spec) : undefined;
  if (!spec) return pod;
  canonicalSpecs.set(key, spec);
  return Object.assign(pod, { spec });
}
