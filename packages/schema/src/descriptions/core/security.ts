import type { Descriptions } from '../format.ts';

/** A pod and a container can both set these. */
const identityAndConfinement = {
  runAsUser: "The numeric user to run as. By default, the image's USER.",
  runAsGroup: 'The numeric primary group to run with. By default the image decides.',
  runAsNonRoot: 'If true, a container that would run as user 0 is not started.',
  seccompProfile: 'Limits which system calls can be made.',
  appArmorProfile: 'Confines the processes with AppArmor, on nodes that have it.',
  seLinuxOptions: 'The SELinux label for the processes, on nodes that have SELinux.',
  windowsOptions: 'Settings that only Windows nodes read.',
};

const profileType =
  "RuntimeDefault for the runtime's own profile, Localhost for one on the node, or Unconfined for none.";

export const security: Descriptions = {
  ServiceAccount: {
    _: 'An identity with which pods call the API server. A RoleBinding gives it rights.',
    secrets: 'Secrets that are listed as belonging to it. Tokens no longer appear here: use `kubectl create token`.',
    imagePullSecrets: 'Registry logins for those of its pods that name none themselves.',
    automountServiceAccountToken: 'Set it to false so that its pods get no API token, unless they ask for one.',
  },
  PodSecurityContext: {
    _: 'Security settings for a whole pod.',
    ...identityAndConfinement,
    supplementalGroups: 'Further numeric groups that every container belongs to.',
    supplementalGroupsPolicy:
      "Merge (the default) adds the groups that the image's /etc/group gives the user. Strict does not.",
    fsGroup:
      'A group that all containers join, and that is made the owner of volumes, so that a non-root user can write.',
    fsGroupChangePolicy:
      "Always (the default) sets the group of a volume's files at each mount. OnRootMismatch skips that if its top folder is right.",
    sysctls: "Kernel settings for the pod's own namespaces. A node refuses those that it does not know to be safe.",
    seLinuxChangePolicy:
      'How volumes get their SELinux label: Recursive changes each file, and MountOption sets it at the mount.',
  },
  SecurityContext: {
    _: 'Security settings for one container.',
    ...identityAndConfinement,
    capabilities: "Linux capabilities to grant or take away, starting from the runtime's usual set.",
    privileged: "Gives it every capability and the node's devices, which makes it as good as root on the node.",
    allowPrivilegeEscalation: 'Set it to false so that no process can gain rights, as through a setuid program.',
    readOnlyRootFilesystem: 'If true, it can write only to its volumes.',
    procMount: 'Default hides the sensitive parts of /proc. Unmasked shows them, and needs `hostUsers: false`.',
  },
  Capabilities: {
    _: 'Changes to a set of Linux capabilities, named without CAP_.',
    add: 'Those to grant, such as NET_BIND_SERVICE.',
    drop: 'Those to take away. ALL leaves only what `add` lists.',
  },
  SeccompProfile: {
    _: 'Chooses a filter for system calls.',
    type: profileType,
    localhostProfile: "For Localhost only: the profile's file, relative to the node's seccomp folder.",
  },
  AppArmorProfile: {
    _: 'Chooses an AppArmor profile.',
    type: profileType,
    localhostProfile: 'For Localhost only: the name under which the node has loaded the profile.',
  },
  SELinuxOptions: {
    _: 'An SELinux label, in the four parts of USER:ROLE:TYPE:LEVEL.',
    user: 'The first part, such as system_u.',
    role: 'The second part, such as system_r.',
    type: 'The third part, such as container_t.',
    level: 'The last part, such as s0:c1,c2.',
  },
  Sysctl: {
    _: 'One kernel setting.',
    name: 'Which one, such as net.ipv4.ip_local_port_range.',
    value: 'What to set it to, as text.',
  },
  WindowsSecurityContextOptions: {
    _: 'Who a container is on Windows.',
    gmsaCredentialSpecName: 'Names the credentials of a group managed service account.',
    gmsaCredentialSpec: 'Those credentials themselves, which a webhook fills in.',
    runAsUserName: "The Windows user to run as. By default, the image's.",
    hostProcess: 'Run directly on the node. All containers of the pod must agree, and it needs `hostNetwork`.',
  },
};
