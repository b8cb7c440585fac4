import type { Container, ContainerPort, EphemeralContainer, PodSpec, Volume } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { dnsLabel, portName, portNumber } from '../validation/formats.ts';
import { checkEnvironment } from './environment.ts';
import { checkLifecycle, checkProbes, PROBE_NAMES } from './probes.ts';
import { checkRequirements } from './resources.ts';
import { checkContainerSecurity } from './security.ts';
import { checkMounts } from './volumes.ts';

export const PROTOCOLS = ['SCTP', 'TCP', 'UDP'];

export function checkContainers(
  spec: Field<PodSpec>,
  volumes: ReadonlyMap<string, Volume>,
  claims: ReadonlySet<string>,
): void {
  const names = new Set<string>();
  const gracePeriod = spec.value?.terminationGracePeriodSeconds;
  const checkShared = (container: Field<Container>) => {
    checkContainer(container, volumes);
    checkRequirements(container.at('resources'), claims);
    checkResizePolicy(container.at('resizePolicy'), spec.value?.restartPolicy);
    container.at('name').uniqueIn(names);
  };
  const checkLongRunning = (container: Field<Container>) => {
    checkLifecycle(container.at('lifecycle'), gracePeriod);
    checkProbes(container);
  };

  const containers = spec.at('containers').required().items();
  for (const container of containers) {
    checkShared(container);
    checkLongRunning(container);
  }
  checkHostPorts(containers, spec.value?.hostNetwork);

  for (const container of spec.at('initContainers').items()) {
    checkShared(container);
    // Each has the node's ports to itself. Kubernetes reports a clash as the first one's.
    checkHostPorts([container.reportedAt(spec.at('initContainers').child('[0]'))], false);
    if (container.value?.restartPolicy === 'Always') checkLongRunning(container);
    else {
      for (const key of ['lifecycle', ...PROBE_NAMES] as const) {
        container.at(key).absent('may not be set for init containers without restartPolicy=Always');
      }
    }
  }

  const targets = new Set(names);
  for (const container of spec.at('ephemeralContainers').items()) {
    checkShared(container);
    checkEphemeral(container, targets);
  }
}

function checkContainer(container: Field<Container>, volumes: ReadonlyMap<string, Volume>): void {
  container.at('name').required().is(dnsLabel);
  container.at('image').required();
  container.at('terminationMessagePolicy').oneOf(['File', 'FallbackToLogsOnError']);
  checkPorts(container.at('ports'));
  checkEnvironment(container);
  checkMounts(container, volumes);
  container.at('imagePullPolicy').oneOf(['Always', 'IfNotPresent', 'Never']);
  container.at('securityContext').ifSet(checkContainerSecurity);
}

/** Kubernetes does not ask this of a template's containers. */
export function checkImageSpacing(container: Field<Container>): void {
  container.at('image').is((image) => (image === image.trim() ? [] : ['must not have leading or trailing whitespace']));
}

function checkResizePolicy(
  policies: Field<NonNullable<Container['resizePolicy']>>,
  podPolicy: string | undefined,
): void {
  const names = new Set<string>();
  for (const policy of policies.items()) {
    policy.at('resourceName').reportedAt(policy).uniqueIn(names);
    // Kubernetes reports the rest without the policy's index.
    policy.at('resourceName').reportedAt(policies).required().oneOf(['cpu', 'memory']);
    const restart = policy.at('restartPolicy').reportedAt(policies);
    restart.required().oneOf(['NotRequired', 'RestartContainer']);
    if (podPolicy === 'Never' && restart.value !== 'NotRequired')
      restart.invalid("must be 'NotRequired' when `restartPolicy` is 'Never'");
  }
}

function checkPorts(ports: Field<ContainerPort[]>): void {
  const names = new Set<string>();
  for (const port of ports.items()) {
    const name = port.at('name');
    if (name.passes(() => name.is(portName))) name.uniqueIn(names);
    if (port.value?.containerPort) port.at('containerPort').is(portNumber);
    else port.at('containerPort').missing();
    if (port.value?.hostPort) port.at('hostPort').is(portNumber);
    port.at('protocol').oneOf(PROTOCOLS);
  }
}

/** These containers run at the same time, so no two of them can have one port of the node. */
function checkHostPorts(containers: Field<Container>[], hostNetwork: boolean | undefined): void {
  const taken = new Set<string>();
  for (const port of containers.flatMap((container) => container.at('ports').items())) {
    const { hostPort, hostIP = '', protocol, containerPort } = port.value ?? {};
    if (!hostPort) continue;
    port.at('hostPort').holding(`${protocol}/${hostIP}/${hostPort}`).uniqueIn(taken);
    if (hostNetwork && hostPort !== containerPort) {
      port.at('hostPort').invalid('must match `containerPort` when `hostNetwork` is true');
    }
  }
}

/** A debugging container joins a pod whose ports and resources are already settled. */
function checkEphemeral(container: Field<EphemeralContainer>, targets: ReadonlySet<string>): void {
  const refusal = 'cannot be set for an Ephemeral Container';
  checkImageSpacing(container);
  const target = container.at('targetContainerName');
  if (target.value && !targets.has(target.value)) target.notFound();
  for (const key of ['ports', 'resizePolicy', 'lifecycle', ...PROBE_NAMES] as const) {
    container.at(key).absent(refusal);
  }
  if (Object.keys(container.value?.resources ?? {}).length > 0) container.at('resources').forbidden(refusal);
  for (const mount of container.at('volumeMounts').items()) {
    mount.at('subPath').absent(refusal);
    mount.at('subPathExpr').absent(refusal);
  }
}
