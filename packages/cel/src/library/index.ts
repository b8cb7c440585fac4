import { Environment } from '@marcbachmann/cel-js';
import { addAddresses } from './addresses.ts';
import { addAuthorizer } from './authorizer.ts';
import { addComprehensions } from './comprehensions.ts';
import { addFormats } from './formats.ts';
import { addLists } from './lists.ts';
import { addOptionals } from './optionals.ts';
import { addQuantities } from './quantities.ts';
import { addStrings } from './strings.ts';
import { addUrls } from './urls.ts';
import { addVersions } from './versions.ts';

const parts = [
  addOptionals,
  addStrings,
  addFormats,
  addLists,
  addComprehensions,
  addQuantities,
  addVersions,
  addAddresses,
  addUrls,
  addAuthorizer,
];

/** A value of these types may be compared with null, which it never equals. */
const COMPARABLE_WITH_NULL = [
  'optional<dyn>',
  'google.protobuf.Duration',
  'google.protobuf.Timestamp',
  'Quantity',
  'URL',
  'Semver',
  'IP',
  'CIDR',
];

/** Standard CEL with the functions that Kubernetes adds. */
export function createLibrary(): Environment {
  const library = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });
  for (const add of parts) add(library);
  for (const type of COMPARABLE_WITH_NULL) library.registerOperator(`${type} == null`, () => false);
  return library;
}
