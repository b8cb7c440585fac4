import {
  type Container,
  type Draft,
  type HTTPGetAction,
  imageTag,
  isImageName,
  type Pod,
  type PodSpec,
  type PodTemplateSpec,
  type Probe,
  podResources,
  type Volume,
} from '@coracle/api';
import { roundUpToMilli } from '../kind/quantities.ts';
import { defaultClaimSpec } from '../storage/claim.ts';

/** Read and write for the owner, read for the rest. */
const FILE_MODE = 0o644;

/** A pod gets more than a template does, so that a template keeps saying what its author wrote. */
export function defaultPod(pod: Draft<Pod>): void {
  pod.spec ??= {};
  const { spec } = pod;
  defaultPodSpec(spec);
  spec.enableServiceLinks ??= true;
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) spec.terminationGracePeriodSeconds = 1;
  for (const { resources, ports = [] } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
    if (spec.hostNetwork) for (const port of ports) port.hostPort ||= port.containerPort;
  }
  defaultPodRequests(spec);
  if (!pod.status) return;
  defaultAddresses(pod.status);
  for (const list of [
    pod.status.initContainerStatuses,
    pod.status.containerStatuses,
    pod.status.ephemeralContainerStatuses,
  ]) {
    for (const { allocatedResources, resources } of list ?? []) {
      for (const amounts of [allocatedResources, resources?.limits, resources?.requests]) roundUpToMilli(amounts);
    }
  }
}

const POD_LEVEL_RESOURCES = ['cpu', 'memory'];

/** A pod with limits of its own requests what its containers do together, or else all of its limits. */
function defaultPodRequests({ resources, containers = [], initContainers }: Draft<PodSpec>): void {
  if (!resources?.limits) return;
  // Only the containers' resources are read.
  const together = podResources({ containers, initContainers } as PodSpec, 'requests', POD_LEVEL_RESOURCES);
  const requests = Object.fromEntries(
    Object.entries(resources.limits).filter(
      ([name]) => POD_LEVEL_RESOURCES.includes(name) || name.startsWith('hugepages-'),
    ),
  );
  for (const name of POD_LEVEL_RESOURCES) if (together.has(name)) requests[name] = String(together.get(name));
  resources.requests = { ...requests, ...resources.requests };
}

export function defaultTemplate(template: Draft<PodTemplateSpec> | undefined): void {
  if (!template) return;
  template.spec ??= {};
  defaultPodSpec(template.spec);
}

function defaultPodSpec(spec: Draft<PodSpec>): void {
  spec.restartPolicy ||= 'Always';
  spec.dnsPolicy ||= 'ClusterFirst';
  spec.schedulerName ||= 'default-scheduler';
  spec.securityContext ??= {};
  spec.terminationGracePeriodSeconds ??= 30;

  // `serviceAccount` is the field's old name, and always mirrors it.
  const account = spec.serviceAccountName || spec.serviceAccount;
  if (account) spec.serviceAccountName = spec.serviceAccount = account;
  roundUpToMilli(spec.overhead);
  roundUpToMilli(spec.resources?.limits);
  roundUpToMilli(spec.resources?.requests);
  spec.containers?.forEach(defaultContainer);
  spec.initContainers?.forEach(defaultContainer);
  spec.ephemeralContainers?.forEach(defaultContainer);
  spec.volumes?.forEach(defaultVolume);
}

/** Old clients write only `podIP` and new ones only `podIPs`. If they disagree, the old field wins. */
function defaultAddresses(status: NonNullable<Draft<Pod>['status']>): void {
  const first = status.podIPs?.[0]?.ip;
  if (status.podIP && status.podIP !== first) status.podIPs = [{ ip: status.podIP }];
  else if (first) status.podIP = first;
}

function defaultContainer(container: Draft<Container>): void {
  container.imagePullPolicy ||= pullPolicyFor(container.image);
  container.terminationMessagePath ||= '/dev/termination-log';
  container.terminationMessagePolicy ||= 'File';
  for (const port of container.ports ?? []) port.protocol ||= 'TCP';
  for (const { valueFrom } of container.env ?? []) defaultFieldSource(valueFrom);
  roundUpToMilli(container.resources?.limits);
  roundUpToMilli(container.resources?.requests);
  defaultProbe(container.startupProbe);
  defaultProbe(container.livenessProbe);
  defaultProbe(container.readinessProbe);
  defaultHttpGet(container.lifecycle?.postStart?.httpGet);
  defaultHttpGet(container.lifecycle?.preStop?.httpGet);
}

/** `latest` moves, so it is pulled every time. A name that cannot be read has no tag. */
function pullPolicyFor(image = ''): 'Always' | 'IfNotPresent' {
  return imageTag(image) === 'latest' && isImageName(image) ? 'Always' : 'IfNotPresent';
}

function defaultProbe(probe: Draft<Probe> | undefined): void {
  if (!probe) return;
  probe.timeoutSeconds ||= 1;
  probe.periodSeconds ||= 10;
  probe.successThreshold ||= 1;
  probe.failureThreshold ||= 3;
  if (probe.grpc) probe.grpc.service ??= '';
  defaultHttpGet(probe.httpGet);
}

function defaultHttpGet(action: Draft<HTTPGetAction> | undefined): void {
  if (!action) return;
  action.path ||= '/';
  action.scheme ||= 'HTTP';
}

interface FieldSource {
  fieldRef?: { apiVersion?: string };
  resourceFieldRef?: { divisor?: string };
}

function defaultFieldSource(source: FieldSource | undefined): void {
  if (source?.fieldRef) source.fieldRef.apiVersion ||= 'v1';
  if (source?.resourceFieldRef) source.resourceFieldRef.divisor ??= '0';
}

function defaultVolume(volume: Draft<Volume>): void {
  if (Object.keys(volume).every((key) => key === 'name')) volume.emptyDir = {};
  for (const files of [volume.secret, volume.configMap, volume.downwardAPI, volume.projected]) {
    if (files) files.defaultMode ??= FILE_MODE;
  }
  volume.downwardAPI?.items?.forEach(defaultFieldSource);
  for (const { serviceAccountToken, downwardAPI } of volume.projected?.sources ?? []) {
    if (serviceAccountToken) serviceAccountToken.expirationSeconds ??= 3600;
    downwardAPI?.items?.forEach(defaultFieldSource);
  }
  if (volume.hostPath) volume.hostPath.type ??= '';
  const claim = volume.ephemeral?.volumeClaimTemplate?.spec;
  if (claim) defaultClaimSpec(claim);
}
