export { checkClientConfig } from './access/webhooks.ts';
export { builtInKinds } from './builtin.ts';
export { systemClasses } from './core/priority-class.ts';
export { column, nameColumn, since, table } from './kind/columns.ts';
export {
  type Column,
  type Conversion,
  defineKind,
  type Kind,
  type PartSubresource,
  type Requester,
  type SelectableFields,
  type Subresource,
  type Verb,
  type ViewSubresource,
  type WriteContext,
} from './kind/kind.ts';
export { type ScaleView, scaleKind } from './kind/scale.ts';
export { builtIn, selectable, specOf, statusOnly } from './kind/served.ts';
export { changedFixedAnnotations, isMirrorPod } from './pod/annotations.ts';
export { addressClaim, type Claims, type Range } from './service/allocation.ts';
export { Field, faultsOf, newFaultsOf, validating } from './validation/field.ts';
export {
  between,
  dns1035Label,
  dnsSubdomain,
  type Format,
  nonNegative,
  pathSegment,
  portNumber,
} from './validation/formats.ts';
export {
  checkAnnotations,
  checkEmbedded,
  dropRepeatedOwners,
  finalizerWarnings,
  validateMetadata,
} from './validation/metadata.ts';
export { certificatesIn } from './validation/pem.ts';
export { routableAddress } from './validation/special-addresses.ts';
