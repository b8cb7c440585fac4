// The question that authorization answers: may this user do this?
import type { User } from './identities.ts';

/** What a request asks for. A part that does not apply is the empty string. */
export interface Attributes {
  /** `get`, `list`, `watch`, `create` and so on; outside the resources, the HTTP method in lower case. */
  readonly verb: string;
  /** Percent-decoded. */
  readonly path: string;
  readonly isResource: boolean;
  readonly group: string;
  readonly version: string;
  /** The plural. */
  readonly resource: string;
  readonly subresource: string;
  /** For a Namespace, its own name. */
  readonly namespace: string;
  /** For a list or watch, the name that its field selector demands. Empty for a create. */
  readonly name: string;
  /** What follows the subresource, still percent-encoded, with its leading slash. */
  readonly subpath?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

export interface Decision {
  readonly allowed: boolean;
  readonly reason?: string;
}

export type Decide = (user: User, attributes: Attributes) => Decision;

/** For a question to the authorizer that no request path spells out. What is not given does not apply. */
export function attributesOf(parts: Partial<Attributes>): Attributes {
  const { verb = '', path = '', group = '', version = '', resource = '', subresource = '' } = parts;
  const { namespace = '', name = '', isResource = true, fieldSelector } = parts;
  return { verb, path, isResource, group, version, resource, subresource, namespace, name, fieldSelector };
}
