import { Environment } from '@marcbachmann/cel-js';
import { addAddresses } from './addresses.ts';
import { addAuthorizer } from './authorizer.ts';
import { addComprehensions } from './comprehensions.ts';
import { addLists } from './lists.ts';
import { addQuantities } from './quantities.ts';
import { addStrings } from './strings.ts';

/** Standard CEL with the functions that Kubernetes adds. */
export function createLibrary(): Environment {
  const library = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false });
  for (const add of [addStrings, addLists, addComprehensions, addQuantities, addAddresses, addAuthorizer]) add(library);
  return library;
}
