import { isForbidden, type KubeObject, type Resource } from '@coracle/api';
import type { Client } from '@coracle/client';
import type { Diagnosis } from '../diagnosis.ts';
import { directSource, type Source } from '../observe/source.ts';
import { qualifiedName } from '../subject.ts';
import { why } from '../why.ts';

const ifForbidden = (error: unknown) => (isForbidden(error) ? undefined : Promise.reject(error));

/** Reads each thing once, so that all hops are judged on the same state. What the asker may not read is undefined. */
export class Reader {
  readonly client: Client;
  readonly source: Source = {
    list: (resource, namespace) =>
      this.#once(`list ${resource.plural} ${namespace}`, () => directSource(this.client).list(resource, namespace)),
  };
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(client: Client) {
    this.client = client;
  }

  /** Without a namespace, those of all. */
  list<T extends KubeObject>(resource: Resource<T>, namespace = ''): Promise<readonly T[] | undefined> {
    return this.source.list(resource, namespace).catch(ifForbidden);
  }

  /** `null` if there is none. */
  get<T extends KubeObject>(resource: Resource<T>, namespace: string, name: string): Promise<T | null | undefined> {
    const find = async () => (await this.client.find(resource, { namespace, name })) ?? null;
    return this.#once(`get ${resource.plural} ${namespace} ${name}`, find).catch(ifForbidden);
  }

  /** What `why` says of the object by itself. */
  diagnose(resource: Resource, { metadata: { namespace = '', name } }: KubeObject): Promise<Diagnosis> {
    const target = `${qualifiedName(resource)}/${name}`;
    return this.#once(`why ${target} ${namespace}`, () => why(this.client, target, namespace, this.source));
  }

  #once<T>(key: string, read: () => Promise<T>): Promise<T> {
    const answer = this.#answers.get(key) ?? read();
    this.#answers.set(key, answer);
    // A key names one question, and so one type.
    return answer as Promise<T>;
  }
}
