import { type ContainerStatus, ipFamily, isSidecar, type Pod, type PodStatus } from '@coracle/api';
import { nodeNameOf } from '@coracle/api/access';
import type { PartSubresource } from '../kind/kind.ts';
import { type Field, newFaultsOf } from '../validation/field.ts';
import { dnsSubdomain, type Format, ipAddress, qualifiedName, unixId } from '../validation/formats.ts';
import { checkPodAnnotations } from './annotations.ts';
import { byName } from './update.ts';

const STATUS_LISTS = ['containerStatuses', 'initContainerStatuses', 'ephemeralContainerStatuses'] as const;

export const podStatus: PartSubresource<Pod> = {
  type: 'part',
  unowned: ['spec', 'metadata.deletionTimestamp', 'metadata.ownerReferences'],
  prepare({ metadata, status }, old) {
    status.qosClass ||= old.status.qosClass;
    status.observedGeneration ||= old.status.observedGeneration;
    const observed = new Map(old.status.conditions?.map(({ type, observedGeneration }) => [type, observedGeneration]));
    for (const condition of status.conditions ?? []) condition.observedGeneration ||= observed.get(condition.type);
    // A node may report on a pod, but not give it to another owner.
    metadata.ownerReferences = old.metadata.ownerReferences;
  },
  validate: (pod, old, { request }) =>
    newFaultsOf(pod, old, (root) => checkStatus(root, old, Boolean(request && nodeNameOf(request.user)))),
};

function checkStatus(pod: Field<Pod>, old: Pod, isFromNode: boolean): void {
  checkPodAnnotations(pod, old);
  const status = pod.at('status');
  for (const condition of status.at('conditions').items()) {
    condition.at('type').reportedAt(condition.child('Type')).mustBe(qualifiedName);
    condition.at('observedGeneration').is(generation);
  }
  status.at('nominatedNodeName').is(dnsSubdomain);
  status.at('observedGeneration').is(generation);
  status.at('qosClass').unchanged(old.status.qosClass);
  checkAddresses(status);
  checkClaimStatuses(status, old);
  // In a new sandbox a node runs the init containers again, and has forgotten the ephemeral ones.
  for (const list of isFromNode ? (['containerStatuses'] as const) : STATUS_LISTS)
    checkEndedContainers(status, list, old);
  for (const list of STATUS_LISTS) for (const container of status.at(list).items()) checkUser(container, old);
}

const generation: Format<number> = (count) => (count < 0 ? ['must be a non-negative integer'] : []);

function checkAddresses(status: Field<PodStatus>): void {
  for (const key of ['podIPs', 'hostIPs'] as const) {
    const addresses = status.at(key).items();
    const areValid = status.passes(() => {
      for (const address of addresses) address.at('ip').reportedAt(address).mustBe(ipAddress);
    });
    const families = new Set(addresses.map(({ value }) => ipFamily(value?.ip ?? '')));
    if (addresses.length > 1 && (!areValid || families.size < addresses.length)) {
      status.at(key).invalid('may specify no more than one IP for each IP family');
    }
  }
  const [hostAddress] = status.at('hostIPs').items();
  hostAddress?.at('ip').unchanged(status.value?.hostIP ?? '', 'must be equal to `hostIP`');
}

function checkClaimStatuses(status: Field<PodStatus>, { spec }: Pod): void {
  const claims = byName(spec.resourceClaims);
  const names = new Set<string>();
  for (const claim of status.at('resourceClaimStatuses').items()) {
    const name = claim.at('name').uniqueIn(names);
    if (!claims.has(name.value ?? '')) name.invalid('must match the name of an entry in `spec.resourceClaims`');
    claim.at('resourceClaimName').reportedAt(name).is(dnsSubdomain);
  }
}

/** A container that has ended for good stays so. */
function checkEndedContainers(status: Field<PodStatus>, list: (typeof STATUS_LISTS)[number], old: Pod): void {
  const policy = list === 'ephemeralContainerStatuses' ? 'Never' : old.spec.restartPolicy;
  if (policy === 'Always') return;
  const alive = new Set(status.value?.[list]?.filter(({ state }) => !state?.terminated).map(({ name }) => name));
  if (list === 'initContainerStatuses')
    for (const { name } of old.spec.initContainers?.filter(isSidecar) ?? []) alive.delete(name);
  for (const before of status.at(list).holding(old.status[list]).items()) {
    const ended = before.value?.state?.terminated;
    const mayRestart = policy === 'OnFailure' && ended?.exitCode !== 0;
    if (ended && !mayRestart && alive.has(before.value?.name ?? '')) {
      before.at('state').forbidden('may not be transitioned to non-terminated state');
    }
  }
}

function checkUser(container: Field<ContainerStatus>, { spec }: Pod): void {
  if (!container.value?.user) return;
  const user = container.at('user').at('linux');
  if (spec.os?.name === 'windows') user.absent('cannot be set for a windows pod');
  else for (const id of [user.at('uid'), user.at('gid'), ...user.at('supplementalGroups').items()]) id.is(unixId);
}
