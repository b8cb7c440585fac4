import fc from 'fast-check';

/** `FUZZ_RUNS=5000 FUZZ_SEED=7 npm test -- test/fuzz/parsers` searches further. */
export const fuzzing = (numRuns: number) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1134),
  numRuns: Number(process.env.FUZZ_RUNS ?? numRuns),
});

const troublesome = [
  ...'{}[]()<>,:;.=!?*&|#%@$-+/\\"\' \t\r\n\0\ufeff\u2028é',
  ...['__proto__', 'constructor', 'toString', '{"toString":0}', 'null', 'true', '{}', '[]', '""', '\ud800'],
  ...['0', '-1', '1e999', '.nan', '2147483648', '9223372036854775808', '<<', '---', '!!', '%00', '%2F', '%', '..'],
];

type Edit = (text: string) => string;

const edits = (samples: readonly string[]): fc.Arbitrary<Edit> =>
  fc
    .record({
      place: fc.nat(),
      removed: fc.nat(6),
      inserted: fc.oneof(
        fc.constant(''),
        fc.constantFrom(...troublesome),
        fc.tuple(fc.constantFrom(...samples), fc.nat(), fc.nat(20)).map(([sample, from, length]) => {
          const start = from % sample.length;
          return sample.slice(start, start + length);
        }),
      ),
      times: fc.constantFrom(1, 1, 1, 1, 2, 300),
    })
    .map(({ place, removed, inserted, times }) => (text) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + inserted.repeat(times) + text.slice(at + removed);
    });

/** Texts that are a few slips away from correct ones, and so get far into their parser. */
export function mutationsOf(samples: readonly string[]): fc.Arbitrary<string> {
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edits(samples), { minLength: 1, maxLength: 3 }))
    .map(([sample, changes]) => changes.reduce((text, edit) => edit(text), sample));
}
