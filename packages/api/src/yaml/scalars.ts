// What a scalar means to Kubernetes, which reads YAML 1.1: `yes` is true and `0644` is octal. Unlike in that standard,
// dates and `12:30` stay text. Upstream's counterpart is resolve.go in go-yaml v2.

export type Scalar =
  | { type: 'null'; value: null }
  | { type: 'bool'; value: boolean }
  | { type: 'int'; value: number | bigint }
  | { type: 'float'; value: number }
  | { type: 'str' | 'merge'; value: string };

const spellings = (words: string, scalar: Scalar) => words.split(' ').map((word) => [word, scalar] as const);

const WORDS = new Map([
  ...spellings(' ~ null Null NULL', { type: 'null', value: null }),
  ...spellings('y Y yes Yes YES true True TRUE on On ON', { type: 'bool', value: true }),
  ...spellings('n N no No NO false False FALSE off Off OFF', { type: 'bool', value: false }),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', { type: 'float', value: Number.POSITIVE_INFINITY }),
  ...spellings('-.inf -.Inf -.INF', { type: 'float', value: Number.NEGATIVE_INFINITY }),
  ...spellings('.nan .NaN .NAN', { type: 'float', value: Number.NaN }),
  ...spellings('<<', { type: 'merge', value: '<<' }),
]);

const INTEGER = /^([-+]?)(0b0*[01]{1,64}|0o?0*[0-7]{1,22}|0x0*[\da-f]{1,16}|0|[1-9]\d{0,19})$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const INT64_LIMIT = 2n ** 63n;
const STANDARD_TAG = 'tag:yaml.org,2002:';

/** For a scalar with no quotes and no tag. */
export function plainScalar(text: string): Scalar {
  return WORDS.get(text) ?? (/^[-+.\d]/.test(text) ? numberIn(text) : undefined) ?? { type: 'str', value: text };
}

function numberIn(text: string): Scalar | undefined {
  const digits = text.replace(text.startsWith('.') ? /(?<=\d)_(?=\d)/g : /_/g, '');
  const [, sign, magnitude] = INTEGER.exec(digits.replace(/^0b([-+])/, (_, lateSign) => `${lateSign}0b`)) ?? [];
  if (magnitude) {
    const integer = BigInt(magnitude.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
    const rounded = Number(integer);
    if (Number.isSafeInteger(rounded)) return { type: 'int', value: rounded };
    if (integer >= -INT64_LIMIT && integer < INT64_LIMIT) return { type: 'int', value: integer };
    if (!sign && integer < 2n * INT64_LIMIT) return { type: 'int', value: rounded };
  }
  // A short commit id such as 1234e567 is too large for a number, and stays text.
  const value = FLOAT.test(digits) ? Number(digits) : Number.NaN;
  return Number.isFinite(value) ? { type: 'float', value: value || 0 } : undefined;
}

export function isKnownTag(tag: string): boolean {
  return /^tag:yaml\.org,2002:(null|bool|int|float|str|binary|timestamp|merge|map|seq)$/.test(tag);
}

/** Gives nothing if the text is not of the tag's type. A tag that has no meaning leaves it as text. */
export function taggedScalar(text: string, tag: string): Scalar | undefined {
  const type = tag.startsWith(STANDARD_TAG) ? tag.slice(STANDARD_TAG.length) : '';
  if (type === 'binary') return binaryIn(text);
  if (type === 'merge' && text === '<<') return { type, value: text };
  if (!['null', 'bool', 'int', 'float'].includes(type)) return { type: 'str', value: text };
  const scalar = plainScalar(text);
  if (type === 'float' && scalar.type === 'int') return { type, value: Number(scalar.value) };
  return scalar.type === type ? scalar : undefined;
}

function binaryIn(text: string): Scalar | undefined {
  const base64 = text.replace(/[\r\n]/g, '');
  if (base64.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(base64)) return undefined;
  return { type: 'str', value: Buffer.from(base64, 'base64').toString() };
}

/** JSON has only text for keys. Kubernetes prints a fraction as Go does a float32, so the key `1.10` becomes `1.1`. */
export function keyText({ type, value }: Scalar): string {
  if (type !== 'float') return String(value);
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return single > 0 ? '.inf' : '-.inf';
  let decimals = 0;
  while (Math.fround(Number(single.toExponential(decimals))) !== single) decimals++;
  const shortest = single.toExponential(decimals);
  const exponent = Number(shortest.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.replace(/(?<=e[-+])\d$/, '0$&') : String(Number(shortest));
}
