import { type FieldError, fieldError, type Labels, type PodTemplateSpec } from '@coracle/api';
import { baseline } from './baseline.ts';
import { restricted } from './restricted.ts';

const PREFIX = 'pod-security.kubernetes.io/';
const LEVELS = ['privileged', 'baseline', 'restricted'];
const VERSION = /^(latest|v1\.(0|[1-9]\d*))$/;

export interface Standard {
  readonly level: string;
  readonly version: string;
}

/** Undefined for `privileged`, which allows everything. */
export function standardOf(labels: Labels | undefined, mode: 'enforce' | 'audit' | 'warn'): Standard | undefined {
  const level = labels?.[PREFIX + mode];
  // Whoever writes a workload hears what its pods will be refused for, even without a label for warnings.
  if (level === undefined && mode === 'warn') return standardOf(labels, 'enforce');
  if (level === undefined || level === 'privileged') return undefined;
  return { level, version: labels?.[`${PREFIX}${mode}-version`] ?? 'latest' };
}

export interface Breach {
  readonly reason: string;
  readonly detail: string;
}

export function findBreaches({ level, version }: Standard, { metadata, spec }: PodTemplateSpec): Breach[] {
  const minor = Number(VERSION.exec(version)?.[2] ?? Number.POSITIVE_INFINITY);
  const checks = [...baseline, ...(level === 'baseline' ? [] : restricted)].filter(({ since = 0 }) => since <= minor);
  const containers = [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])];
  const pod = { minor, annotations: metadata?.annotations ?? {}, spec, containers };
  return checks
    .filter((check) => !checks.some((stricter) => stricter.replaces === check))
    .map((check) => ({ reason: check.reason, detail: check.find(pod).filter(Boolean).join('; ') }))
    .filter(({ detail }) => detail);
}

export function validateLabels(labels: Labels = {}): FieldError[] {
  return Object.entries(labels).flatMap(([key, value]) => {
    if (!key.startsWith(PREFIX)) return [];
    const refuse = (why: string) => fieldError.invalid(`metadata.labels[${key}]`, value, why);
    const [isKnown, , isVersion] = /^(enforce|audit|warn)(-version)?$/.exec(key.slice(PREFIX.length)) ?? [];
    if (!isKnown) return [];
    if (isVersion) return VERSION.test(value) ? [] : refuse('must be "latest" or "v1.x"');
    return LEVELS.includes(value) ? [] : refuse(`must be one of ${LEVELS.join(', ')}`);
  });
}
