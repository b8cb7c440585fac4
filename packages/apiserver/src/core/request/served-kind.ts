// What the server adds to a kind's own rules: the parts that need a live request, or other objects.
import { getOwn, type KubeObject } from '@coracle/api';
import type { Kind, Subresource, Verb } from '@coracle/kinds';
import type { ApiRequest, Reply } from './request.ts';

export interface ServedKind<T extends KubeObject = KubeObject> extends Kind<T> {
  /** Present if the kind is computed and not stored. It then has the verbs that this implements. */
  readonly virtual?: Virtual<T>;
  /** Subresources that do something, where the kind's own show a part of the object. */
  readonly handlers?: Readonly<Record<string, SubresourceHandler>>;
}

/** The generic handler still decodes, defaults, admits, validates, selects and makes tables. */
export interface Virtual<T> {
  create?(object: T, request: ApiRequest): KubeObject | Promise<KubeObject>;
  get?(request: ApiRequest): T | undefined | Promise<T | undefined>;
  list?(request: ApiRequest): T[] | Promise<T[]>;
}

export type SubresourceHandler = ActionSubresource<KubeObject> | ConnectSubresource<KubeObject>;
export type ServedSubresource = Subresource<KubeObject> | SubresourceHandler;

/** Takes a POST of another kind, once it is decoded, admitted and valid: `binding`, `eviction`, `token`. */
export interface ActionSubresource<Body extends KubeObject> {
  readonly type: 'action';
  readonly kind: Kind<Body>;
  /** Answered with 201: the result, or a Status of success if there is none. */
  create(body: Body, request: ApiRequest): Promise<KubeObject | undefined>;
}

/** Takes over the connection: `log`, `exec`, `proxy`. What follows it in the path is `attributes.subpath`. */
export interface ConnectSubresource<T> {
  readonly type: 'connect';
  /** For discovery: `PodExecOptions`. */
  readonly kindName: string;
  readonly verbs: readonly Verb[];
  /** The options that admission sees in a CONNECT operation. Without this hook, admission is not asked. */
  options?(request: ApiRequest): object;
  /** The stored object's name, if the path holds more than that (`https:web:443`). */
  objectName?(name: string): string;
  /** Settles when the exchange is over. Without a reply, it has answered by itself. */
  connect(object: T, request: ApiRequest): Promise<Reply | undefined>;
}

/** Like `defineKind`, for one that is computed. */
export function defineVirtualKind<T extends KubeObject>(kind: ServedKind<T> & { virtual: Virtual<T> }): ServedKind {
  // The generic handler passes a kind only objects that were decoded as that kind.
  return kind as unknown as ServedKind;
}

export function subresourceOf({ subresources, handlers }: ServedKind, name: string): ServedSubresource | undefined {
  return getOwn<ServedSubresource>(subresources, name) ?? getOwn(handlers, name);
}

export function verbsOf(kind: ServedKind): readonly Verb[] {
  const { verbs, virtual } = kind;
  if (verbs) return verbs;
  if (virtual) return (['create', 'get', 'list'] as const).filter((verb) => virtual[verb]);
  return ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
}

export function subresourceVerbs(subresource: ServedSubresource): readonly string[] {
  if (subresource.type === 'connect') return subresource.verbs;
  if (subresource.type === 'part' && subresource.verbs) return subresource.verbs;
  return subresource.type === 'action' ? ['create'] : ['get', 'patch', 'update'];
}
