import type { Attributes } from '../pipeline/request.ts';

/** For a question to the authorizer that no request path spells out. What is not given does not apply. */
export function attributesOf(parts: Partial<Attributes>): Attributes {
  const { verb = '', path = '', group = '', version = '', resource = '', subresource = '' } = parts;
  const { namespace = '', name = '', isResource = true, fieldSelector } = parts;
  return { verb, path, isResource, group, version, resource, subresource, namespace, name, fieldSelector };
}
