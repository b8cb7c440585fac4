// A dump is uploaded, and attached to bug reports. So all that goes into one passes through here, and loses the values
// of the cluster's Secrets, and whatever has the form of a credential.
import { isUtf8 } from 'node:buffer';
import { isPlainObject, type KubeObject } from '@coracle/api';
import { KnownValues } from './known-values.ts';

const MARK = '[redacted]';

const PASSWORD = 'passw(?:or)?d|passphrase|(?:api|access|secret|private|encryption)[-_]?key|key-data';
const CREDENTIAL = `${PASSWORD}|token|secret|authorization|credentials?`;
const VALUE = String.raw`(?<value>(?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'&]+)`;
const CREDENTIAL_NAME = new RegExp(`(${CREDENTIAL})$`, 'i');
const namesCredential = (name: unknown) => typeof name === 'string' && CREDENTIAL_NAME.test(name);

/** One whose end is lost takes as much with it as a key can be long. */
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?<value>.{0,12000}?(?=-----END)|.{0,6000})/gs;

/** For one whose beginning is lost, as in the last lines of a log. */
const KEY_LINE = /(?<![\w+/])(?<value>[A-Za-z0-9+/]{40,76}=*|[A-Za-z0-9+/=]{1,39}(?=\s+(?:\S+ )?-----END))$/gm;

/** Each ends with the group `value`, which is what goes. */
const CREDENTIAL_FORMS = [
  // Anything PEM in base64, as in a kubeconfig; a JSON Web Token; a token to join with; a bootstrap token.
  /(?<value>LS0tLS1CRUdJTi[\w+/=]+)/g,
  /(?<![\w-])(?<value>(?:coracle1\.)?eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|coracle1\.[\w-]{16,})/g,
  /(?<![\w.-])(?<value>[a-z0-9]{6}\.(?=[a-z]{0,15}\d)[a-z0-9]{16})(?![\w-])/g,
  /\b(?:Bearer|Basic) (?<value>(?![a-z]+\b)[\w.~+/=-]{8,})/g,
  /:\/\/[^\s/:@"]{0,200}:(?<value>[^\s/"]{1,500}(?=@))/g,
  new RegExp(String.raw`(?:${CREDENTIAL})=\\?["']?${VALUE}`, 'gi'),
  new RegExp(String.raw`(?:${CREDENTIAL})\\?"\s?:\s?\\?"(?<value>[^"\n]+)`, 'gi'),
  new RegExp(String.raw`(?<!\w)--[\w-]{0,40}(?:${CREDENTIAL}) ["']?(?!-)${VALUE}`, 'gi'),
  new RegExp(`(?:${PASSWORD}): ["']?${VALUE}`, 'gi'),
  // "Cannot fetch a token: timed out" is a sentence, so after these words only a line's last word goes.
  new RegExp(String.raw`(?:${CREDENTIAL}): (?<value>\S{8,4000})$`, 'gim'),
];

/** A token Secret repeats these two, which every pod is told. */
const PUBLIC_KEYS = ['namespace', 'ca.crt'];
const SHORTEST_LINE = 12;

const mapValues = (record: Record<string, unknown>, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
const keysOnly = (record: unknown) => (isPlainObject(record) ? mapValues(record, () => MARK) : record);

export class Redactor {
  readonly #known = new KnownValues();

  /** `data` is a Secret's. From now on its values are hidden wherever they appear. */
  learn(data: Record<string, string> = {}): void {
    for (const [key, encoded] of Object.entries(data)) {
      if (PUBLIC_KEYS.includes(key)) continue;
      this.#known.add(encoded);
      const bytes = Buffer.from(encoded, 'base64');
      if (!isUtf8(bytes)) continue;
      const text = bytes.toString().trim();
      // A program may print one line of a file, or the password from a URL.
      const lines = text.split('\n').map((line) => line.trim());
      const inner = CREDENTIAL_FORMS.flatMap((form) =>
        [...text.matchAll(form)].map(({ groups }) => groups?.value ?? ''),
      );
      for (const value of new Set([text, ...lines.filter(({ length }) => length >= SHORTEST_LINE), ...inner]))
        this.#learnText(value);
    }
  }

  #learnText(value: string): void {
    if (/^(true|false|null)$/i.test(value)) return;
    const inUrl = encodeURIComponent(Buffer.from(value).toString());
    for (const form of new Set([value, JSON.stringify(value).slice(1, -1), inUrl])) this.#known.add(form);
  }

  text(text: string): string {
    const hide = (whole: string, value: string) => whole.slice(0, whole.length - value.length) + MARK;
    // The keys go first, since a Secret may hold the very line by which they are known.
    const withoutKeys = text.replace(PRIVATE_KEY, hide);
    const endsStrayKey = /(?<!\[redacted\])-----END [A-Z ]{0,20}PRIVATE KEY/.test(withoutKeys);
    const withoutKnown = this.#known.replaceIn(endsStrayKey ? withoutKeys.replace(KEY_LINE, hide) : withoutKeys, MARK);
    return CREDENTIAL_FORMS.reduce((rest, form) => rest.replace(form, hide), withoutKnown);
  }

  /** JSON data with each string redacted. */
  data(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) {
      const followsFlag = (index: number) => /^--?[\w-]+$/.test(value[index - 1]) && namesCredential(value[index - 1]);
      return value.map((item, index) => (typeof item === 'string' && followsFlag(index) ? MARK : this.data(item)));
    }
    if (!isPlainObject(value)) return value;
    return mapValues(value, (field, key) => {
      // A Secret may also be a part of another object, as a template.
      if (value.kind === 'Secret' && ['data', 'stringData'].includes(key)) return keysOnly(field);
      if (typeof field !== 'string') return this.data(field);
      // A variable and a header are a name with a value.
      return field && namesCredential(key === 'value' ? value.name : key) ? MARK : this.text(field);
    });
  }

  object(object: KubeObject): unknown {
    const { managedFields: _, annotations, ...metadata } = object.metadata;
    // Tools keep a copy of the whole object in an annotation, and of a Secret that may be an earlier one.
    const { 'kubectl.kubernetes.io/last-applied-configuration': _applied, ...others } = annotations ?? {};
    const kept = annotations && { annotations: object.kind === 'Secret' ? keysOnly(others) : others };
    const body = mapValues({ ...object }, (field, key) => {
      if (key === 'metadata') return { ...metadata, ...kept };
      return key === 'binaryData' ? keysOnly(field) : field;
    });
    // It keeps the shape of what it is given.
    const redacted = this.data(body) as KubeObject;
    // Without these, nobody could tell which object it is.
    const [{ apiVersion, kind }, { name, namespace }] = [object, metadata];
    return { ...redacted, apiVersion, kind, metadata: { ...redacted.metadata, name, ...(namespace && { namespace }) } };
  }
}
