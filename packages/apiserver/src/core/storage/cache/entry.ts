import { endOfValue, findMember, type KubeObject, type Labels, parseJson, rangeOfLaterMember } from '@coracle/api';
import type { Kind, SelectableFields } from '@coracle/kinds';
import { metadataStart, withResourceVersion } from '../format/format.ts';
import type { CachedObject } from '../format/store.ts';

type Strings = Readonly<Record<string, string | undefined>>;

const NODE_NAME = Buffer.from('"nodeName":');
const NO_LABELS: Labels = Object.freeze({});

/** An object as encoded bytes. Whatever is derived from them is made on first use, and then shared. */
export class CachedEntry implements CachedObject {
  /** `NAMESPACE/NAME`, by which a collection is sorted. */
  readonly path: string;
  readonly resourceVersion: number;
  /** The content never changes, but `leavePages` may move it. */
  bytes: Buffer;
  /** Stored under another encryption than the current one, so that even an update without a change rewrites it. */
  needsRewrite = false;
  /** The same object as the other served versions show it. */
  converted: WeakMap<Kind, Promise<CachedEntry>> | undefined;
  /** What the bytes were encoded from, until their write is acknowledged. */
  encodedFrom: KubeObject | undefined;
  /** Of its protobuf form as an item of a list, or 0 until a list has needed that. */
  protobufLength = 0;
  #object: KubeObject | undefined;
  #metadataEnd = 0;
  #managedStart = -1;
  #managedEnd = 0;
  #nodeName: string | undefined;
  #labels: Labels | undefined;
  #fields: Strings | undefined;
  #fieldsSource: SelectableFields<KubeObject> | undefined;

  constructor(path: string, resourceVersion: number, json: Buffer, hasVersion = false) {
    this.path = path;
    this.resourceVersion = resourceVersion;
    // An object that was never stored, as in a dry run, has no version.
    this.bytes = hasVersion || resourceVersion === 0 ? json : withResourceVersion(json, resourceVersion);
  }

  get namespace(): string {
    return this.path.slice(0, this.path.indexOf('/'));
  }

  get name(): string {
    return this.path.slice(this.path.indexOf('/') + 1);
  }

  get object(): KubeObject {
    this.#object ??= this.decode();
    return this.#object;
  }

  decode(): KubeObject {
    // Only valid objects are stored.
    return parseJson(this.bytes.toString()) as KubeObject;
  }

  peek(): KubeObject {
    return this.#object ?? this.encodedFrom ?? this.decode();
  }

  /** The JSON of `metadata`, as a view of `bytes`. */
  get metadata(): Buffer {
    const start = metadataStart(this.bytes);
    this.#metadataEnd ||= endOfValue(this.bytes, start);
    return this.bytes.subarray(start, this.#metadataEnd);
  }

  /** The pieces that are left of a view of `bytes` without `metadata.managedFields`. */
  withoutManagedFields(view: Buffer): Buffer[] {
    if (this.#managedStart < 0) {
      // Only in an object that was never stored can it come first. It then stays.
      const range = rangeOfLaterMember(this.bytes, metadataStart(this.bytes), 'managedFields');
      [this.#managedStart, this.#managedEnd] = range ?? [0, 0];
    }
    if (this.#managedEnd === 0) return [view];
    const offset = view.byteOffset - this.bytes.byteOffset;
    return [view.subarray(0, this.#managedStart - offset), view.subarray(this.#managedEnd - offset)];
  }

  /** `spec.nodeName`, or the empty string. A server that starts needs it of every pod. */
  get nodeName(): string {
    if (this.#nodeName !== undefined) return this.#nodeName;
    const { bytes } = this;
    const spec = bytes.includes(NODE_NAME) ? findMember(bytes, 0, 'spec') : undefined;
    const value = spec && findMember(bytes, spec, 'nodeName');
    this.#nodeName = value ? String(JSON.parse(bytes.toString('utf8', value, endOfValue(bytes, value))) ?? '') : '';
    return this.#nodeName;
  }

  get labels(): Labels {
    if (this.#labels) return this.#labels;
    const { bytes } = this;
    const start = findMember(bytes, metadataStart(bytes), 'labels');
    const labels: Labels = (start && JSON.parse(bytes.toString('utf8', start, endOfValue(bytes, start)))) || NO_LABELS;
    this.#labels = labels;
    return labels;
  }

  fields(source: SelectableFields<KubeObject>): Strings {
    if (this.#fields && this.#fieldsSource === source) return this.#fields;
    this.#fields = source.read(this.peek());
    this.#fieldsSource = source;
    return this.#fields;
  }

  /** The same state under a later version, as a deletion shows it. */
  at(resourceVersion: number): CachedEntry {
    return new CachedEntry(this.path, resourceVersion, this.bytes);
  }
}
