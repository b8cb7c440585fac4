// Every function and type name that an expression may use.
import type { Overload } from '../functions/overload.ts';
import { addresses, CIDR, IP } from '../kubernetes/addresses.ts';
import { authorizer } from '../kubernetes/authorizer.ts';
import { formats } from '../kubernetes/formats.ts';
import { quantities } from '../kubernetes/quantities.ts';
import { urls } from '../kubernetes/urls.ts';
import { versions } from '../kubernetes/versions.ts';
import { calendar } from '../standard/calendar.ts';
import { conversions } from '../standard/conversions.ts';
import { interpolation } from '../standard/interpolation.ts';
import { lists } from '../standard/lists.ts';
import { operators } from '../standard/operators.ts';
import { optionals } from '../standard/optionals.ts';
import { rearranging } from '../standard/rearranging.ts';
import { searches } from '../standard/searches.ts';
import { strings } from '../standard/strings.ts';
import * as types from '../values/types.ts';

export type Library = ReadonlyMap<string, readonly Overload[]>;

function byName(...parts: Overload[][]): Library {
  const library = new Map<string, Overload[]>();
  for (const overload of parts.flat()) library.set(overload.name, [...(library.get(overload.name) ?? []), overload]);
  return library;
}

const standard = [operators, conversions, calendar, optionals, strings, searches, interpolation, lists];
const kubernetes = [quantities, versions, addresses, urls, formats, authorizer];

export const FOR_NEW_EXPRESSIONS = byName(...standard, ...kubernetes);
export const FOR_STORED_EXPRESSIONS = byName(...standard, ...kubernetes, rearranging);

const { NULL, BOOL, INT, UINT, DOUBLE, STRING, BYTES, DURATION, TIMESTAMP, LIST, MAP, OPTIONAL, TYPE } = types;

/** What `type(x)` may be compared with. */
export const NAMED_TYPES: ReadonlyMap<string, types.Type> = new Map(
  [NULL, BOOL, INT, UINT, DOUBLE, STRING, BYTES, DURATION, TIMESTAMP, LIST, MAP, OPTIONAL, TYPE, IP, CIDR].map(
    (type) => [type.name, type],
  ),
);
