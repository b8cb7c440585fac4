// `format.dns1123Label().validate(name)`, which yields what is wrong with the name, if anything.
import { dns1035Label, dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '@coracle/api/formats';
import { declaring } from '../functions/overload.ts';
import { type Price, scan, search } from '../functions/prices.ts';
import { attempt, Failure } from '../limits/budget.ts';
import { objectType } from '../values/types.ts';
import { Instance, Optional, sizeOf } from '../values/values.ts';
import { fitsFormat } from './string-formats.ts';
import { readRequestUri } from './url-syntax.ts';

const FORMAT = objectType('kubernetes.NamedFormat');
const declare = declaring({ Format: FORMAT });

type Faults = (text: string) => string[];

class Format extends Instance {
  readonly type = FORMAT;
  readonly faultsOf: Faults;
  /** It is priced as a search for a pattern this long. */
  readonly patternLength: number;

  constructor(faultsOf: Faults, patternLength: number) {
    super();
    this.faultsOf = faultsOf;
    this.patternLength = patternLength;
  }
}

/** More will follow a prefix, so a dash may end it. Kubernetes passes over the character before that dash too. */
function prefixOf(faultsOf: Faults): Faults {
  return (text) => faultsOf(text.replace(/.-$/s, 'a'));
}

function asInSchemas(format: string, fault: string): Faults {
  return (text) => (fitsFormat(text, format) ? [] : [fault]);
}

function uriFaults(text: string): string[] {
  const outcome = attempt(() => readRequestUri(text));
  return outcome instanceof Failure ? [outcome.message] : [];
}

const FORMATS = new Map(
  Object.entries({
    dns1123Label: new Format(dnsLabel, 30),
    dns1123LabelPrefix: new Format(prefixOf(dnsLabel), 30),
    dns1123Subdomain: new Format(dnsSubdomain, 60),
    dns1123SubdomainPrefix: new Format(prefixOf(dnsSubdomain), 60),
    dns1035Label: new Format(dns1035Label, 30),
    dns1035LabelPrefix: new Format(prefixOf(dns1035Label), 30),
    qualifiedName: new Format(qualifiedName, 60),
    labelValue: new Format(labelValue, 40),
    uri: new Format(uriFaults, 1103),
    uuid: new Format(asInSchemas('uuid', 'does not match the UUID format'), 70),
    byte: new Format(asInSchemas('byte', 'invalid base64'), 84),
    date: new Format(asInSchemas('date', 'invalid date'), 71),
    datetime: new Format(asInSchemas('datetime', 'invalid datetime'), 71),
  }),
);

const VALIDATING: Price = {
  actual: (format, text) => search(sizeOf(text), format instanceof Format ? format.patternLength : 0),
  estimate: (_, text) => ({ cost: scan(text.size.max) * 32 }),
};

function validate({ faultsOf }: Format, text: string): Optional {
  const faults = faultsOf(text);
  return faults.length > 0 ? new Optional(faults) : Optional.none;
}

export const formats = [
  ...Array.from(FORMATS, ([name, format]) => declare(`format.${name}(): Format`, () => format)),
  declare('format.named(string): optional<Format>', (name: string) => new Optional(FORMATS.get(name))),
  declare('Format.validate(string): optional<list<string>>', validate, VALIDATING),
];
