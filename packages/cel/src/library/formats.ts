import { isDnsLabel, isDnsSubdomain, isLabelValue, isQualifiedName } from '@coracle/api';
import { type Environment, Optional } from '@marcbachmann/cel-js';
import { isUri } from './uri.ts';

class Format {
  readonly name: string;
  readonly #accepts: (text: string) => boolean;

  constructor(name: string, accepts: (text: string) => boolean) {
    this.name = name;
    this.#accepts = accepts;
  }

  /** The faults, or none. */
  validate(text: string): Optional {
    return Optional.of(this.#accepts(text) ? undefined : [`must be a valid ${this.name}`]);
  }
}

const isDns1035Label = (text: string) => isDnsLabel(text) && /^[a-z]/.test(text);
/** A prefix may end in a dash, since more will follow. */
const prefixOf = (accepts: (text: string) => boolean) => (text: string) => accepts(text.replace(/-$/, 'a'));
const isTime = (pattern: RegExp) => (text: string) => pattern.test(text) && !Number.isNaN(Date.parse(text));

const formats = Object.entries<(text: string) => boolean>({
  dns1123Label: isDnsLabel,
  dns1123Subdomain: isDnsSubdomain,
  dns1035Label: isDns1035Label,
  dns1123LabelPrefix: prefixOf(isDnsLabel),
  dns1123SubdomainPrefix: prefixOf(isDnsSubdomain),
  dns1035LabelPrefix: prefixOf(isDns1035Label),
  qualifiedName: isQualifiedName,
  labelValue: isLabelValue,
  uri: isUri,
  uuid: (text) => /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text),
  byte: (text) => Buffer.from(text, 'base64').toString('base64') === text,
  date: isTime(/^\d{4}-\d\d-\d\d$/),
  datetime: isTime(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i),
}).map(([name, accepts]) => new Format(name, accepts));

class FormatNamespace {}

export function addFormats(library: Environment): void {
  library
    .registerType('Format', Format)
    .registerFunction('Format.validate(string): optional<list<string>>', (format: Format, text) =>
      format.validate(text),
    )
    .registerType('FormatNamespace', FormatNamespace)
    .registerConstant('format', 'FormatNamespace', new FormatNamespace())
    .registerFunction('FormatNamespace.named(string): optional<Format>', (_, name) =>
      Optional.of(formats.find((format) => format.name === name)),
    );
  for (const format of formats) library.registerFunction(`FormatNamespace.${format.name}(): Format`, () => format);
}
