import type { CustomResourceDefinitionSpec } from '@coracle/api';
import { certificatesIn } from '@coracle/kinds';

/** Charts often leave a placeholder here, for a controller to replace with the real authority. */
export function caBundleFaults({ conversion }: CustomResourceDefinitionSpec): string[] {
  const bundle = conversion?.webhook?.clientConfig?.caBundle;
  if (!bundle || !certificatesIn(bundle).next().done) return [];
  return ['unable to load root certificates: unable to parse bytes as PEM block'];
}
