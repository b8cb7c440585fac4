// Which plugins run, by the names that Kubernetes gives them. A check that has no name here, such as that against
// escalation, is no plugin in Kubernetes and cannot be switched off.
import { type FlagType, type FlagValues, flag, flagTypes } from '@coracle/component';

const list = (words: string) => words.trim().split(/\s+/);

const ON_BY_DEFAULT = list(`
  NamespaceLifecycle NodeRestriction LimitRanger ServiceAccount TaintNodesByCondition PodSecurity Priority
  DefaultTolerationSeconds DefaultStorageClass StorageObjectInUseProtection PersistentVolumeClaimResize RuntimeClass
  CertificateApproval CertificateSigning DefaultIngressClass ValidatingAdmissionPolicy ResourceQuota
  MutatingAdmissionWebhook ValidatingAdmissionWebhook
`);
const OFF_BY_DEFAULT = ['OwnerReferencesPermissionEnforcement'];
/** These do nothing in Kubernetes either, all but the first because their feature gates are off. */
const IDLE = list('AlwaysAdmit ClusterTrustBundleAttest MutatingAdmissionPolicy PodTopologyLabels');
const LACKING = list(`
  AlwaysDeny AlwaysPullImages CertificateSubjectRestriction DenyServiceExternalIPs EventRateLimit
  ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology NamespaceAutoProvision NamespaceExists
  PodNodeSelector PodTolerationRestriction
`);

function pluginNames({ toRun }: { toRun: boolean }): FlagType<string[]> {
  const ours = [...ON_BY_DEFAULT, ...OFF_BY_DEFAULT];
  return flagTypes.listOf({
    placeholder: 'plugin',
    parse(name) {
      if (toRun && LACKING.includes(name)) throw new Error(`Coracle does not have the plugin ${name}`);
      if ([...ours, ...IDLE, ...LACKING].includes(name)) return name;
      throw new Error(`${JSON.stringify(name)} is not one of ${ours.join(', ')}`);
    },
  });
}

export const choiceFlags = {
  enableAdmissionPlugins: flag(pluginNames({ toRun: true }), '', 'plugins to run besides the usual ones'),
  disableAdmissionPlugins: flag(pluginNames({ toRun: false }), '', 'plugins to leave out'),
};

/** Returns the test of whether a plugin runs. */
export function choosePlugins(flags: FlagValues<typeof choiceFlags>): (name: string) => boolean {
  const { enableAdmissionPlugins: enabled, disableAdmissionPlugins: disabled } = flags;
  const both = enabled.find((name) => disabled.includes(name));
  if (both) throw new Error(`${both} is in both --enable-admission-plugins and --disable-admission-plugins`);
  const off = new Set([...disabled, ...OFF_BY_DEFAULT.filter((name) => !enabled.includes(name))]);
  return (name) => !off.has(name);
}
