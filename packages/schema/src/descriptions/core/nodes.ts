import type { Descriptions } from '../format.ts';
import { conditionOf, conditions, specAndStatus } from '../recurring.ts';

export const nodes: Descriptions = {
  Node: { _: 'A machine that runs pods. Its agent, the kubelet, registers it and reports on it.', ...specAndStatus },
  NodeSpec: {
    _: 'Which pods a node takes, and which addresses they get.',
    podCIDR: 'The range from which its pods get their addresses. Once set, it cannot be changed.',
    podCIDRs: 'Those ranges, one for each IP family. The first is `podCIDR`.',
    providerID: 'What the cloud provider calls the machine.',
    unschedulable: 'If true, it is given no new pods, but keeps those that it has. `kubectl cordon` sets it.',
    taints: 'Marks that keep away the pods that do not tolerate them.',
    externalID: 'No longer used.',
    configSource: 'No longer used. It told the kubelet where to find its settings.',
  },
  NodeStatus: {
    _: 'What a node has, and how it is doing.',
    capacity: 'How much CPU, memory and disk it has in all, and how many pods it can run.',
    allocatable: 'The part of `capacity` that pods may request. The scheduler goes by it.',
    phase: 'No longer set. Look at the Ready condition.',
    conditions,
    addresses: 'The IP addresses and names by which it is reached.',
    daemonEndpoints: 'The port on which its agent listens.',
    nodeInfo: 'Its system, and the versions of its programs.',
    images: 'Images that it already has, the largest first. The list may be cut short.',
    volumesInUse: 'The attachable volumes that it has mounted, or is about to.',
    volumesAttached: 'The disks that the machine has been given, mounted or not.',
    config: 'No longer set. It reported on `spec.configSource`.',
    runtimeHandlers: 'The handlers that a RuntimeClass can choose here.',
    features: 'What its container runtime can do, with any handler.',
  },
  NodeCondition: {
    ...conditionOf('a node', 'Ready, MemoryPressure, DiskPressure, PIDPressure or NetworkUnavailable.'),
    lastHeartbeatTime: 'When the node last reported it. Its Lease is the more frequent sign of life.',
  },
  NodeAddress: {
    _: 'One way to reach a node.',
    type: 'InternalIP, ExternalIP, Hostname, InternalDNS or ExternalDNS.',
    address: 'The IP address or name itself.',
  },
  NodeDaemonEndpoints: {
    _: "Where a node's own servers listen.",
    kubeletEndpoint: 'Where the API server asks for logs and exec.',
  },
  DaemonEndpoint: {
    _: 'Where one server on a node listens.',
    Port: 'Its TCP port. The capital letter is part of the name.',
  },
  NodeSystemInfo: {
    _: 'What a node says about its machine.',
    machineID: 'The id of the installed system, from /etc/machine-id.',
    systemUUID: 'The id of the hardware, from its firmware.',
    bootID: 'An id that changes each time the machine boots.',
    kernelVersion: 'What `uname -r` prints.',
    osImage: 'The name of the distribution, from /etc/os-release.',
    containerRuntimeVersion: 'The runtime and its version, such as containerd://2.1.0.',
    kubeletVersion: 'The version of Kubernetes that its agent speaks.',
    kubeProxyVersion: 'Deprecated, and not to be relied on.',
    operatingSystem: 'Either linux or windows.',
    architecture: 'The sort of processor, such as amd64 or arm64.',
    swap: 'How much swap it has, if that is known.',
  },
  NodeSwapStatus: { _: "A node's swap space.", capacity: 'Its size in bytes.' },
  ContainerImage: {
    _: 'An image that a node has.',
    names: 'The tags and digests that it goes by.',
    sizeBytes: 'How much room it takes.',
  },
  AttachedVolume: {
    _: 'A disk that is attached to a node.',
    name: "The driver's name and the volume's id, joined.",
    devicePath: 'The device as which it appears on the node.',
  },
  NodeRuntimeHandler: {
    _: 'One way in which a node can run containers.',
    name: 'What a RuntimeClass gives as its `handler`. Empty for the default one.',
    features: 'What this handler can do.',
  },
  NodeRuntimeHandlerFeatures: {
    _: 'Abilities that differ between handlers.',
    recursiveReadOnlyMounts: "Whether it supports a mount's `recursiveReadOnly`.",
    userNamespaces: 'Whether it supports `hostUsers: false`.',
  },
  NodeFeatures: {
    _: 'Abilities that differ between container runtimes.',
    supplementalGroupsPolicy: "Whether it supports a pod's `supplementalGroupsPolicy`.",
  },
  NodeConfigSource: {
    _: "No longer used: where a kubelet's settings were.",
    configMap: 'The ConfigMap that held them.',
  },
  ConfigMapNodeConfigSource: {
    _: "No longer used: a ConfigMap with a kubelet's settings.",
    namespace: 'The namespace that it was in.',
    name: 'Its `metadata.name`.',
    uid: 'Its `metadata.uid`, only in a status.',
    resourceVersion: 'Its `metadata.resourceVersion`, only in a status.',
    kubeletConfigKey: 'Which of its keys held the settings.',
  },
  NodeConfigStatus: {
    _: 'No longer used: which settings a kubelet ran with.',
    assigned: 'Those that it was told to use.',
    active: 'Those that it did use.',
    lastKnownGood: 'Those that it would fall back on.',
    error: 'Why it could not use those that it was told to.',
  },

  ComponentStatus: {
    _: 'Deprecated: the health of etcd, the scheduler or the controller manager.',
    conditions: 'Whether the component is healthy.',
  },
  ComponentCondition: {
    _: 'The result of checking on a component.',
    type: 'Always Healthy.',
    status: 'Whether it is healthy: True, False or Unknown.',
    message: 'What the check answered.',
    error: 'What went wrong, if the check failed.',
  },
};
