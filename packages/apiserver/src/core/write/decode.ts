// From bytes to objects: the one that a client sent, and the one that is stored.
import { badRequest, type KubeObject } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { dropRepeatedOwners } from '@coracle/kinds';
import { decodeBody, paced, parseInPieces } from '@coracle/schema';
import { serveOne } from '../read/versions.ts';
import { type Call, type ClientCall, shapeFor } from '../request/call.ts';
import { inStage } from '../request/stages.ts';
import type { CachedEntry } from '../storage/cache/entry.ts';
import { decodeOptionsFor } from './write-options.ts';

/** The body as an object of `kind`, checked against the path and defaulted. Each call gives a fresh one. */
export async function decodeObject(call: ClientCall, kind: Kind): Promise<KubeObject> {
  const { request } = call;
  const contentType = request.incoming.headers['content-type'];
  const object = await decodeBody(await request.readBody(), contentType, shapeFor(kind), decodeOptionsFor(request));
  request.body = object;
  if (kind.customSchema) requireType(object);
  await complete(call, kind, object);
  dedupeOwners(call, object, false);
  return object;
}

/** Fills in what the client left out: what the path implies, and the kind's defaults. */
export async function complete(call: Call, kind: Kind, object: KubeObject): Promise<void> {
  place(call, kind, object);
  await inStage('decoding', call, () => kind.defaults?.(object, call.request));
}

/** A fresh copy, in the version that the call is for. */
export async function decodeStored({ kind, request }: Call, entry: CachedEntry): Promise<KubeObject> {
  const { bytes } = await serveOne(kind, entry);
  // Only valid objects are stored.
  return (await paced(parseInPieces(bytes.toString()), request)) as KubeObject;
}

/** A built-in kind's type follows from the path. A custom object must state its own. */
function requireType({ apiVersion, kind }: KubeObject): void {
  if (!kind) throw badRequest("the object provided is unrecognized: Object 'Kind' is missing");
  if (!apiVersion) throw badRequest("the object provided is unrecognized: Object 'apiVersion' is missing");
}

/** Checks that the object is the one that the path names, and fills in what the path implies. */
export function place({ namespace, name }: Call, { resource }: Kind, object: KubeObject): void {
  object.apiVersion ||= resource.apiVersion;
  object.kind ||= resource.kind;
  if (object.apiVersion !== resource.apiVersion) {
    throw badRequest(
      `the API version in the data (${object.apiVersion}) does not match the expected API version (${resource.apiVersion})`,
    );
  }
  if (object.kind !== resource.kind) {
    throw badRequest(`${object.kind} in version "${object.apiVersion}" cannot be handled as a ${resource.kind}`);
  }
  // The rest of what is stored in metadata is filled in before anything reads it.
  object.metadata ??= {} as KubeObject['metadata'];
  const { metadata } = object;
  if (namespace && metadata.namespace && metadata.namespace !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  metadata.namespace = namespace || undefined;
  if (name && !metadata.name) {
    throw badRequest(`the name of the object (${name} based on URL) was undeterminable: name must be provided`);
  }
  if (name && metadata.name !== name) {
    throw badRequest(`the name of the object (${metadata.name}) does not match the name on the URL (${name})`);
  }
}

/** `isAdmitted` says that mutating admission has run, and may be what repeated them. */
export function dedupeOwners({ request }: Call, { metadata }: KubeObject, isAdmitted: boolean): void {
  const warning = dropRepeatedOwners(metadata, isAdmitted);
  if (warning) request?.warn(warning);
}
