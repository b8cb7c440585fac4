// `semver('1.2.3-rc.1')`.
import { declaring } from '../functions/overload.ts';
import { SCANNING } from '../functions/prices.ts';
import { fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { compare } from '../values/comparison.ts';
import { readInteger } from '../values/numbers.ts';
import { cite } from '../values/text.ts';
import { objectType } from '../values/types.ts';
import { Instance, MAX_UINT } from '../values/values.ts';
import { comparisons, succeeds } from './parsing.ts';

const SEMVER = objectType('kubernetes.Semver');
const declare = declaring({ Semver: SEMVER });

const PARTS = ['major', 'minor', 'patch'];

type Identifier = bigint | string;

/** Its build, the part after `+`, plays no part in anything. */
class Version extends Instance {
  readonly type = SEMVER;
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly Identifier[];

  constructor(numbers: bigint[], prerelease: Identifier[]) {
    super();
    this.numbers = numbers;
    this.prerelease = prerelease;
  }

  override get identity(): string {
    exert(this.prerelease.length);
    return [...this.numbers, ...this.prerelease].join('.');
  }
}

/** The text before the first separator, and what follows if there is one. */
function cut(text: string, separator: string): [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

/** Up to three, of which the last keeps any further dots. */
function dottedParts(text: string): string[] {
  const [major, rest] = cut(text, '.');
  return rest === undefined ? [major] : [major, ...cut(rest, '.').filter((part) => part !== undefined)];
}

function readVersion(given: string, isLoose = false): Version {
  exert(given.length);
  const text = isLoose ? normalize(given) : given;
  if (text === '') fail('Version string empty');
  const [major = '', minor = '', rest = fail('No Major.Minor.Patch elements found')] = dottedParts(text);
  const [release, build] = cut(rest, '+');
  const [patch, prerelease] = cut(release, '-');
  const numbers = [major, minor, patch].map((digits, index) => readPart(digits, PARTS[index] ?? ''));
  const identifiers = prerelease?.split('.').map(readIdentifier) ?? [];
  for (const word of build?.split('.') ?? []) {
    if (word === '') fail('Build meta data is empty');
    if (/[^\da-zA-Z-]/.test(word)) fail(`Invalid character(s) found in build meta data ${cite(word)}`);
  }
  return new Version(numbers, identifiers);
}

function readNumber(digits: string): bigint {
  const why = digits === '' ? 'invalid syntax' : 'value out of range';
  return readInteger(digits, 0n, MAX_UINT) ?? fail(`strconv.ParseUint: parsing ${cite(digits)}: ${why}`);
}

function readPart(digits: string, name: string): bigint {
  if (/\D/.test(digits)) fail(`Invalid character(s) found in ${name} number ${cite(digits)}`);
  if (/^0./.test(digits)) {
    fail(`${name.charAt(0).toUpperCase()}${name.slice(1)} number must not contain leading zeroes ${cite(digits)}`);
  }
  return readNumber(digits);
}

function readIdentifier(word: string): Identifier {
  if (word === '') fail('Prerelease is empty');
  if (/[^\da-zA-Z-]/.test(word)) fail(`Invalid character(s) found in prerelease ${cite(word)}`);
  if (/\D/.test(word)) return word;
  return /^0./.test(word)
    ? fail(`Numeric PreRelease version must not contain leading zeroes ${cite(word)}`)
    : readNumber(word);
}

/** Makes `1.2.0` of `v01.2`. */
function normalize(text: string): string {
  const withoutZeros = (part: string) => part.replace(/^0+/, '').replace(/^(?!\d)/, '0');
  const parts = dottedParts(text.replace(/^v/, '')).map((part) => (part.length > 1 ? withoutZeros(part) : part));
  if (parts.length < 3 && /[+-]/.test(parts.at(-1) ?? ''))
    fail('short version cannot contain PreRelease/Build meta data');
  return [...parts, '0', '0'].slice(0, 3).join('.');
}

/** A number comes before a word, and a shorter list before one that goes on. */
function compareIdentifiers(left: readonly Identifier[], right: readonly Identifier[]): number {
  exert(left.length);
  const index = left.findIndex((identifier, at) => identifier !== right[at]);
  const [a, b] = [left[index], right[index]];
  if (a === undefined || b === undefined) return left.length - right.length;
  return typeof a === typeof b ? compare(a, b) : typeof a === 'bigint' ? -1 : 1;
}

/** A prerelease comes before its release. */
function compareVersions(a: Version, b: Version): number {
  const isRelease = ({ prerelease }: Version) => Number(prerelease.length === 0);
  return (
    compareIdentifiers(a.numbers, b.numbers) ||
    isRelease(a) - isRelease(b) ||
    compareIdentifiers(a.prerelease, b.prerelease)
  );
}

export const versions = [
  ...['string', 'string, bool'].flatMap((params) => [
    declare(`semver(${params}): Semver`, readVersion, SCANNING),
    declare(`isSemver(${params}): bool`, succeeds(readVersion), SCANNING),
  ]),
  ...PARTS.map((name, index) =>
    declare(`Semver.${name}(): int`, ({ numbers }: Version) => BigInt.asIntN(64, numbers[index] ?? 0n)),
  ),
  ...comparisons(declare, 'Semver', compareVersions),
];
