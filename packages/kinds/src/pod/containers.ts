import type { Container, ContainerPort, EphemeralContainer, PodSpec } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { dnsLabel, portName, portNumber } from '../validation/formats.ts';
import { checkEnvironment } from './environment.ts';
import { checkLifecycle, checkProbes, PROBE_NAMES } from './probes.ts';
import { checkRequirements } from './resources.ts';
import { checkContainerSecurity } from './security.ts';
import { checkMounts } from './volumes.ts';

export const PROTOCOLS = ['SCTP', 'TCP', 'UDP'];

export function checkContainers(spec: Field<PodSpec>, volumeNames: ReadonlySet<string>): void {
  const names = new Set<string>();
  const gracePeriod = spec.value?.terminationGracePeriodSeconds;
  const checkShared = (container: Field<Container>) => {
    checkContainer(container, volumeNames);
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
    container.at('restartPolicy').absent('may not be set for non-init containers');
  }
  checkHostPorts(containers, spec.value?.hostNetwork);

  for (const container of spec.at('initContainers').items()) {
    checkShared(container);
    checkHostPorts([container], false);
    if (container.at('restartPolicy').oneOf(['Always']).value === 'Always') checkLongRunning(container);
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

function checkContainer(container: Field<Container>, volumeNames: ReadonlySet<string>): void {
  container.at('name').required().is(dnsLabel);
  container.at('image').required();
  container.at('terminationMessagePolicy').oneOf(['File', 'FallbackToLogsOnError']);
  checkPorts(container.at('ports'));
  checkEnvironment(container);
  checkMounts(container, volumeNames);
  container.at('imagePullPolicy').oneOf(['Always', 'IfNotPresent', 'Never']);
  checkRequirements(container.at('resources'));
  for (const policy of container.at('resizePolicy').items()) {
    policy.at('resourceName').required().oneOf(['cpu', 'memory']);
    policy.at('restartPolicy').required().oneOf(['NotRequired', 'RestartContainer']);
  }
  container.at('securityContext').ifSet(checkContainerSecurity);
}

function checkPorts(ports: Field<ContainerPort[]>): void {
  const names = new Set<string>();
  for (const port of ports.items()) {
    port.at('name').is(portName).uniqueIn(names);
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
  const target = container.at('targetContainerName');
  if (target.value && !targets.has(target.value)) target.notFound();
  for (const key of ['ports', 'resizePolicy', 'restartPolicy', 'lifecycle', ...PROBE_NAMES] as const) {
    container.at(key).absent(refusal);
  }
  if (Object.keys(container.value?.resources ?? {}).length > 0) container.at('resources').forbidden(refusal);
  for (const mount of container.at('volumeMounts').items()) {
    mount.at('subPath').absent(refusal);
    mount.at('subPathExpr').absent(refusal);
  }
}
