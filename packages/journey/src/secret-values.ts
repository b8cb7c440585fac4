import { isPlainObject } from '@coracle/api';
import type { Diagnosis } from './diagnosis.ts';

/** A parser, a rule or a webhook may quote the value that it refuses, and what `apply` prints ends up in CI logs. */
export function withoutSecretValues(
  diagnosis: Diagnosis,
  manifest: { kind: string; data?: unknown; stringData?: unknown },
): Diagnosis {
  if (manifest.kind !== 'Secret') return diagnosis;
  const valuesOf = (map: unknown) => (isPlainObject(map) ? Object.values(map).map(String) : []);
  const recode = (from: BufferEncoding, to: BufferEncoding) => (text: string) => [
    text,
    Buffer.from(text, from).toString(to),
  ];
  const values = [
    ...valuesOf(manifest.data).flatMap(recode('base64', 'utf8')),
    ...valuesOf(manifest.stringData).flatMap(recode('utf8', 'base64')),
  ]
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const mask = (text: string) => values.reduce(maskWord, text);
  return {
    ...diagnosis,
    message: mask(diagnosis.message),
    findings: diagnosis.findings.map((finding) => ({
      ...finding,
      message: mask(finding.message),
      evidence: finding.evidence?.map((each) => ({ ...each, rows: each.rows.map((row) => row.map(mask)) })),
    })),
  };
}

/** Only where it stands alone, or a value such as `a` would garble every word. */
function maskWord(text: string, value: string): string {
  return text.replaceAll(value, (_match, at: number) =>
    /\w/.test(text.charAt(at - 1) + text.charAt(at + value.length)) ? value : '(withheld)',
  );
}
