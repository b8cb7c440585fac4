import type { Environment } from '@marcbachmann/cel-js';

const SYNTAX = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(?:-([\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*))?(?:\+[\dA-Za-z.-]+)?$/;
const MAX_LENGTH = 256;

type Part = bigint | string;

class Semver {
  readonly numbers: bigint[];
  readonly prerelease: Part[];

  constructor(text: string) {
    const match = matchVersion(text);
    if (!match) throw new Error(`${JSON.stringify(text)} is not a semantic version`);
    this.numbers = match.slice(1, 4).map(BigInt);
    this.prerelease = match[4]?.split('.').map((part) => (/^\d+$/.test(part) ? BigInt(part) : part)) ?? [];
  }

  compare(other: Semver): number {
    const isRelease = (version: Semver) => Number(version.prerelease.length === 0);
    return (
      compareParts(this.numbers, other.numbers) ||
      isRelease(this) - isRelease(other) ||
      compareParts(this.prerelease, other.prerelease)
    );
  }
}

const matchVersion = (text: string) => (text.length <= MAX_LENGTH ? SYNTAX.exec(text) : null);

/** Numbers come before words, and a shorter list before a longer one. */
function compareParts(left: Part[], right: Part[]): number {
  for (const [index, one] of left.entries()) {
    const other = right[index];
    if (other === undefined) return 1;
    if (typeof one !== typeof other) return typeof one === 'bigint' ? -1 : 1;
    if (one !== other) return one < other ? -1 : 1;
  }
  return left.length < right.length ? -1 : 0;
}

/** Turns `v01.2` into `1.2.0`. */
function normalize(text: string, isWanted = false): string {
  if (!isWanted) return text;
  return text.replace(/^v?(\d{1,20})(?:\.(\d{1,20}))?(?:\.(\d{1,20}))?/, (_, major, minor = 0, patch = 0) =>
    [major, minor, patch].map(BigInt).join('.'),
  );
}

export function addVersions(library: Environment): void {
  library
    .registerType('Semver', Semver)
    .registerOperator('Semver == Semver', (left: Semver, right) => left.compare(right) === 0)
    .registerFunction('Semver.isGreaterThan(Semver): bool', (left: Semver, right) => left.compare(right) > 0)
    .registerFunction('Semver.isLessThan(Semver): bool', (left: Semver, right) => left.compare(right) < 0)
    .registerFunction('Semver.compareTo(Semver): int', (left: Semver, right) => BigInt(left.compare(right)));
  for (const [index, part] of ['major', 'minor', 'patch'].entries()) {
    library.registerFunction(`Semver.${part}(): int`, (version: Semver) => version.numbers[index]);
  }
  for (const parameters of ['string', 'string, bool']) {
    library
      .registerFunction(`semver(${parameters}): Semver`, (text, lenient) => new Semver(normalize(text, lenient)))
      .registerFunction(
        `isSemver(${parameters}): bool`,
        (text, lenient) => matchVersion(normalize(text, lenient)) !== null,
      );
  }
}
