// A pod that names its operating system may not ask for what only the other one has.
import type { PodSpec, WindowsSecurityContextOptions } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { dnsSubdomain, type Format } from '../validation/formats.ts';
import { containersIn } from './container-lists.ts';

const LINUX_IN_POD = ['hostUsers', 'hostPID', 'hostIPC', 'shareProcessNamespace'] as const;
const LINUX_IN_ANY_CONTEXT = [
  'appArmorProfile',
  'seLinuxOptions',
  'seccompProfile',
  'runAsUser',
  'runAsGroup',
] as const;
const LINUX_IN_POD_CONTEXT = [
  ...LINUX_IN_ANY_CONTEXT,
  'fsGroup',
  'fsGroupChangePolicy',
  'sysctls',
  'supplementalGroups',
  'supplementalGroupsPolicy',
  'seLinuxChangePolicy',
] as const;
const LINUX_IN_CONTAINER_CONTEXT = [
  ...LINUX_IN_ANY_CONTEXT,
  'capabilities',
  'readOnlyRootFilesystem',
  'privileged',
  'allowPrivilegeEscalation',
  'procMount',
] as const;

export function checkOperatingSystem(spec: Field<PodSpec>): void {
  const os = spec.at('os');
  const name = os.isSet ? os.at('name').required().reportedAt(os).oneOf(['linux', 'windows']).value : undefined;
  const context = spec.at('securityContext');
  const contexts = containersIn(spec).map((container) => container.at('securityContext'));
  const options = [context.at('windowsOptions'), ...contexts.map((each) => each.at('windowsOptions'))];
  if (options.some(({ isSet }) => isSet)) {
    options.forEach(checkWindowsOptions);
    checkHostProcesses(spec, options);
    if (name === 'linux') for (const each of options) each.absent('windows options cannot be set for a linux pod');
  }
  if (name !== 'windows') return;
  const fields: Field<unknown>[] = [
    ...LINUX_IN_POD.map((key) => spec.at(key)),
    ...LINUX_IN_POD_CONTEXT.map((key) => context.at(key)),
    ...contexts.flatMap((each) => LINUX_IN_CONTAINER_CONTEXT.map((key) => each.at(key))),
  ];
  for (const field of fields) if (field.value !== undefined) field.forbidden('cannot be set for a windows pod');
}

function checkWindowsOptions(options: Field<WindowsSecurityContextOptions>): void {
  options.at('gmsaCredentialSpecName').is(dnsSubdomain);
  options.at('gmsaCredentialSpec').is((text) => {
    if (!text) return ['gmsaCredentialSpec cannot be an empty string'];
    return Buffer.byteLength(text) > 64 * 1024 ? ['gmsaCredentialSpec size must be under 64 KiB'] : [];
  });
  options.at('runAsUserName').is(windowsAccount);
}

const NETBIOS_NAME = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/u;
const isDomainLabel = (label: string) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/i.test(label);

/** `USER` or `DOMAIN\USER`. */
const windowsAccount: Format = (text) => {
  if (!text) return ['runAsUserName cannot be an empty string'];
  if (/[^ -~\x80-\uffff]/.test(text)) return ['runAsUserName cannot contain control characters'];
  const [user = '', domain, ...more] = text.split('\\').reverse();
  if (more.length > 0) return ['runAsUserName cannot contain more than one backslash'];
  const isKnownForm = domain === undefined || NETBIOS_NAME.test(domain) || domain.split('.').every(isDomainLabel);
  const rules: [isBroken: boolean, rule: string][] = [
    [Buffer.byteLength(domain ?? '') >= 256, 'Domain length must be under 256 characters'],
    [!isKnownForm, "Domain doesn't match the NetBios nor the DNS format"],
    [!user, 'User cannot be empty'],
    [Buffer.byteLength(user) > 104, 'User length must not be longer than 104 characters'],
    [/^[. ]+$/.test(user), 'User cannot contain only periods or spaces'],
    [/["/:;|=,+*?<>@[\]]/.test(user), 'User cannot contain the following characters: "/\\:;|=,+*?<>@[]'],
  ];
  return rules.flatMap(([isBroken, rule]) => (isBroken ? `runAsUserName's ${rule}` : []));
};

function checkHostProcesses(
  spec: Field<PodSpec>,
  [ofPod, ...ofContainers]: Field<WindowsSecurityContextOptions>[],
): void {
  const inherited = ofPod?.value?.hostProcess;
  const own = ofContainers.map((options) => options.at('hostProcess'));
  for (const each of own) {
    if (inherited !== undefined && each.value === !inherited) {
      each.invalid(`pod hostProcess value must be identical if both are specified, was ${inherited}`);
    }
  }
  const count = own.filter(({ value }) => value ?? inherited).length;
  if (count === 0) return;
  if (count < own.length) {
    spec
      .holding('')
      .invalid('If pod contains any hostProcess containers then all containers must be HostProcess containers');
  }
  if (!spec.value?.hostNetwork)
    spec.at('hostNetwork').or(false).invalid('hostNetwork must be true if pod contains any hostProcess containers');
}
