import { builtInKinds, type Kind } from '@coracle/kinds';

// The settings are for Services and admission policies, which no transcript creates.
const KINDS = builtInKinds({ serviceRanges: {} } as never);

export const kindOfPlural = (plural: string): Kind | undefined =>
  KINDS.find(({ resource }) => resource.plural === plural);

/** By its name in lower case, such as `replicaset`. */
export function kindNamed(name: string): Kind {
  const kind = KINDS.find(({ resource }) => resource.kind.toLowerCase() === name);
  if (!kind) throw new Error(`there is no kind ${JSON.stringify(name)}`);
  return kind;
}
