function scalar(name: string, test: RegExp, resolve: (text: string) => unknown) {
  return { tag: `tag:yaml.org,2002:${name}`, default: true, test, resolve };
}

function parseInteger(text: string): number | bigint {
  const digits = text.replace(/^[-+]|_/g, '').replace(/^0(?=\d)/, '0o');
  const integer = text.startsWith('-') ? -BigInt(digits) : BigInt(digits);
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/**
 * Tags to put before the `yaml` library's core schema. Kubernetes reads YAML 1.1's booleans and integers
 * (`defaultMode: 0644`), but leaves dates and `12:30` as text.
 */
export const kubernetesYamlScalars = [
  scalar('bool', /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON)$/, () => true),
  scalar('bool', /^(?:[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/, () => false),
  scalar('int', /^[-+]?(?:0(?:_*[0-7]){1,21}|[1-9](?:_*\d){0,18}|0b[01]{1,63}|0x[\da-fA-F]{1,16})$/, parseInteger),
  // A short commit id such as 1234e567 is too large for a number, and stays text.
  scalar('float', /^\d+e\d{3,}$/i, (text) => (Number.isFinite(Number(text)) ? Number(text) : text)),
];
