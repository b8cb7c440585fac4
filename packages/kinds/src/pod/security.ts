import type { AppArmorProfile, PodSpec, SeccompProfile, SecurityContext } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { descendingPath, type Format, unixId } from '../validation/formats.ts';
import { containersIn } from './container-lists.ts';

const PROFILE_TYPES = ['Localhost', 'RuntimeDefault', 'Unconfined'];
const SYSCTL_SEGMENT = '[a-z0-9]([-_a-z0-9]*[a-z0-9])?';
const sysctlSource = `(${SYSCTL_SEGMENT}[\\./])*${SYSCTL_SEGMENT}`;
const sysctlPattern = new RegExp(`^${sysctlSource}$`);

const SYSCTLS_SHARED_BY = {
  hostNetwork: /^net[./]/,
  hostIPC: /^(kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$|fs[./]mqueue[./])/,
};

const sysctlName: Format = (name) =>
  name.length <= 253 && sysctlPattern.test(name)
    ? []
    : [`must have at most 253 characters and match regex ${sysctlPattern.source}`];

export function checkPodSecurity(spec: Field<PodSpec>): void {
  const context = spec.at('securityContext');
  for (const key of ['fsGroup', 'runAsUser', 'runAsGroup'] as const) context.at(key).is(unixId);
  for (const group of context.at('supplementalGroups').items()) group.is(unixId);
  const { shareProcessNamespace, hostPID, hostUsers } = spec.value ?? {};
  if (shareProcessNamespace && hostPID) {
    context
      .child('shareProcessNamespace')
      .holding(true)
      .invalid('ShareProcessNamespace and HostPID cannot both be enabled');
  }
  for (const key of ['hostNetwork', 'hostPID', 'hostIPC'] as const) {
    if (hostUsers === false && spec.value?.[key])
      spec.child(key === 'hostNetwork' ? key : `H${key.slice(1)}`).forbidden('when `hostUsers` is false');
  }
  for (const container of containersIn(spec)) {
    if (hostUsers === false) container.at('volumeDevices').absent('when `hostUsers` is false');
    else if (container.value?.securityContext?.procMount === 'Unmasked')
      container.at('securityContext').at('procMount').invalid('`hostUsers` must be false to use `Unmasked`');
  }
  const names = new Set<string>();
  for (const sysctl of context.at('sysctls').items()) {
    const name = sysctl.at('name');
    if (name.passes(() => name.required().is(sysctlName))) name.uniqueIn(names);
    // Without a namespace of its own, the pod would change the node's setting.
    for (const key of ['hostNetwork', 'hostIPC'] as const) {
      if (spec.value?.[key] && SYSCTLS_SHARED_BY[key].test(name.value ?? ''))
        name.invalid(`may not be specified when '${key}' is true`);
    }
  }
  context.at('fsGroupChangePolicy').oneOf(['Always', 'OnRootMismatch']);
  context.at('seLinuxChangePolicy').oneOf(['Recursive']);
  context.at('supplementalGroupsPolicy').oneOf(['Merge', 'Strict']);
  context.at('seccompProfile').ifSet(checkSeccomp);
  context.at('appArmorProfile').ifSet(checkAppArmor);
}

export function checkContainerSecurity(context: Field<SecurityContext>): void {
  context.at('runAsUser').is(unixId);
  context.at('runAsGroup').is(unixId);
  context.at('procMount').oneOf(['Default', 'Unmasked']);
  context.at('seccompProfile').ifSet(checkSeccomp);
  context.at('appArmorProfile').ifSet(checkAppArmor);
  const { allowPrivilegeEscalation, privileged, capabilities } = context.value ?? {};
  if (allowPrivilegeEscalation !== false) return;
  const conflict = 'cannot set `allowPrivilegeEscalation` to false and';
  if (privileged) context.invalid(`${conflict} \`privileged\` to true`);
  if (capabilities?.add?.includes('CAP_SYS_ADMIN')) context.invalid(`${conflict} \`capabilities.Add\` CAP_SYS_ADMIN`);
}

function checkSeccomp(profile: Field<SeccompProfile>): void {
  const type = profile.at('type').required('type is required when seccompProfile is set').oneOf(PROFILE_TYPES).value;
  const file = profile.at('localhostProfile');
  if (type === 'Localhost') {
    if (file.is(descendingPath).value === undefined) file.missing('must be set when seccomp type is Localhost');
  } else if (file.value !== undefined) file.invalid('can only be set when seccomp type is Localhost');
}

const LONGEST_PATH = 4095;

export function checkAppArmor(profile: Field<AppArmorProfile>): void {
  const type = profile.at('type').required('type is required when appArmorProfile is set').oneOf(PROFILE_TYPES).value;
  const name = profile.at('localhostProfile');
  if (type === 'Localhost') {
    name.required('must be set when AppArmor type is Localhost');
    name.is((text) => (text === text.trim() ? [] : ['must not be padded with whitespace']));
    if (Buffer.byteLength(name.value ?? '') > LONGEST_PATH) name.tooLong(LONGEST_PATH);
  } else if (name.value !== undefined && PROFILE_TYPES.includes(type ?? ''))
    name.invalid('can only be set when AppArmor type is Localhost');
}
