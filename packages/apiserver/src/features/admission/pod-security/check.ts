import type { Container, EphemeralContainer, PodSpec, SecurityContext } from '@coracle/api';

export interface PodUnderCheck {
  /** The minor version of the standard that the pod is held to. */
  readonly minor: number;
  readonly annotations: Readonly<Record<string, string>>;
  readonly spec: PodSpec;
  /** Init and ephemeral containers too. */
  readonly containers: readonly (Container | EphemeralContainer)[];
}

/** One control of the Pod Security Standards. */
export interface Check {
  /** What the message calls a breach of it. */
  readonly reason: string;
  /** The minor version of Kubernetes whose standard first had it. */
  readonly since?: number;
  /** The baseline check that this stricter one makes redundant. */
  readonly replaces?: Check;
  /** Says where the pod breaks it; nothing if it does not. */
  find(pod: PodUnderCheck): (string | false | undefined)[];
}

export const quoted = (values: readonly unknown[]) =>
  [...new Set(values)].map((value) => JSON.stringify(value)).join(', ');

/** `container "a"` or `containers "a", "b"`, followed by the rest. Undefined if there are none. */
export function naming(noun: string, items: readonly { name: string }[], rest = ''): string | undefined {
  if (items.length === 0) return undefined;
  return `${noun}${items.length > 1 ? 's' : ''} ${quoted(items.map((item) => item.name))} ${rest}`.trim();
}

export function containersWhere(pod: PodUnderCheck, isBad: (context: SecurityContext) => unknown, rest: string) {
  return naming(
    'container',
    pod.containers.filter((container) => isBad(container.securityContext ?? {})),
    rest,
  );
}

/** For a setting that both the pod and each of its containers have. */
export function podOrContainersWhere(pod: PodUnderCheck, isBad: (context: SecurityContext) => unknown, rest: string) {
  const culprits = [isBad(pod.spec.securityContext ?? {}) && 'pod', containersWhere(pod, isBad, '')].filter(Boolean);
  return culprits.length > 0 && `${culprits.join(' and ')} ${rest}`;
}
