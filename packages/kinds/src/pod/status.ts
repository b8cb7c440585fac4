import { ipFamily, type Pod } from '@coracle/api';
import type { PartSubresource } from '../kind/kind.ts';
import { validating } from '../validation/field.ts';
import { dnsSubdomain, ipAddress, nonNegative, qualifiedName } from '../validation/formats.ts';
import { checkPodAnnotations } from './annotations.ts';
import { byName } from './update.ts';

export const podStatus: PartSubresource<Pod> = {
  type: 'part',
  prepare(pod, old) {
    pod.status.qosClass ||= old.status.qosClass;
    // A node may report on a pod, but not give it to another owner.
    pod.metadata.ownerReferences = old.metadata.ownerReferences;
  },
  validate: validating<Pod, Pod>((pod, old) => {
    checkPodAnnotations(pod, old);
    const status = pod.at('status');
    for (const condition of status.at('conditions').items()) condition.at('type').mustBe(qualifiedName);
    status.at('nominatedNodeName').is(dnsSubdomain);
    status.at('observedGeneration').is(nonNegative);
    status.at('qosClass').unchanged(old.status.qosClass);
    for (const key of ['podIPs', 'hostIPs'] as const) {
      for (const address of status.at(key).items()) address.at('ip').reportedAt(address).mustBe(ipAddress);
      const families = new Set(status.value?.[key]?.map(({ ip }) => ipFamily(ip ?? '')));
      if (families.size < status.at(key).length)
        status.at(key).invalid('may specify no more than one IP for each IP family');
    }
    const [hostAddress] = status.at('hostIPs').items();
    hostAddress?.at('ip').unchanged(status.value?.hostIP, 'must be equal to `hostIP`');
    if (old.spec.restartPolicy === 'Always') return;
    const before = byName(old.status.containerStatuses);
    for (const container of status.at('containerStatuses').items()) {
      const { name = '', state } = container.value ?? {};
      const ended = before.get(name)?.state?.terminated;
      const mayRestart = old.spec.restartPolicy === 'OnFailure' && ended?.exitCode !== 0;
      if (ended && !mayRestart && !state?.terminated) {
        container.at('state').forbidden('may not be transitioned to non-terminated state');
      }
    }
  }),
};
