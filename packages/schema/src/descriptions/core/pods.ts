import type { Descriptions } from '../format.ts';
import { conditionOf, conditions, observedGeneration, specAndStatus } from '../recurring.ts';

export const pods: Descriptions = {
  Pod: {
    _: 'One or more containers that run together on a node, and share an IP address and volumes. A workload such as a Deployment usually makes them.',
    ...specAndStatus,
  },
  PodSpec: {
    _: 'What a pod runs, where and how. Little of it can be changed once the pod exists.',
    containers: 'The programs to run side by side. A pod needs one or more.',
    initContainers:
      'These run first, one after another, and each must succeed. One with `restartPolicy: Always` is a sidecar, and keeps running.',
    ephemeralContainers:
      'Containers that `kubectl debug` has added to the running pod. They cannot be given at its creation.',
    volumes: 'The storage that its containers may mount, each under a name.',
    restartPolicy: 'When to start a container again after it exits: Always (the default), OnFailure or Never.',
    terminationGracePeriodSeconds:
      'How long its containers get to stop, preStop hooks included, before SIGKILL. Default 30.',
    activeDeadlineSeconds: 'How long the pod may run, from `status.startTime`. Then it is stopped, and has failed.',
    readinessGates: 'Conditions, set by other controllers, without which the pod does not count as ready.',
    resources: 'CPU and memory for the pod as a whole, which its containers share.',
    resourceClaims: 'Devices, such as GPUs, that must be allocated before the pod starts.',
    overhead: "What the runtime itself uses, on top of the containers' requests. It is copied from the RuntimeClass.",
    runtimeClassName: 'The RuntimeClass to run the pod with. By default the node uses its ordinary runtime.',
    os: 'The operating system that the pod needs. A node with another one refuses it.',

    nodeName: 'The node that the pod runs on. The scheduler sets it; setting it yourself bypasses the scheduler.',
    nodeSelector: 'Labels that a node must have for the pod to go there.',
    affinity: 'Draws the pod toward certain nodes or pods, or keeps it away from them.',
    tolerations: 'The taints on nodes that do not keep this pod away.',
    topologySpreadConstraints: 'Spreads similar pods evenly over nodes or zones. All of the constraints apply.',
    schedulerName: 'Which scheduler is to place the pod. The default is default-scheduler.',
    schedulingGates:
      'The pod is not scheduled while any of these is left. After its creation they can only be removed.',
    priorityClassName:
      'The PriorityClass that gives the pod its priority. Without it, the default class does, if there is one.',
    priority:
      'Pods with a higher number are scheduled first, and may displace others. It is copied from the PriorityClass.',
    preemptionPolicy: 'Whether it may displace pods to make room: PreemptLowerPriority (the default) or Never.',

    serviceAccountName: 'The ServiceAccount as which the pod calls the API server. By default, the one named default.',
    serviceAccount: 'Deprecated: the old name of `serviceAccountName`.',
    automountServiceAccountToken:
      "Set it to false to mount no API token. It outranks the ServiceAccount's own setting.",
    imagePullSecrets: "Secrets in the pod's namespace that hold logins for private image registries.",
    securityContext: "Users, groups and confinement for all containers. A container's own settings outrank these.",
    hostNetwork: "Use the node's own network, with its addresses and ports, in place of a separate one.",
    hostPID: "Let the containers see the node's processes.",
    hostIPC: "Let the containers use the node's shared memory and message queues.",
    hostUsers: "Set it to false to give the pod a user namespace, in which root is not the node's root. Default true.",
    shareProcessNamespace: "Let the containers see and signal each other's processes. None of them is then process 1.",

    hostname: "The host name inside the pod. By default, the pod's name.",
    subdomain: 'With a headless Service of this name, the pod is found in DNS as HOSTNAME.SUBDOMAIN.NAMESPACE.svc.',
    setHostnameAsFQDN: 'Make the host name inside the pod its whole DNS name, and not just the first part.',
    hostnameOverride: 'Alpha. A host name that only the pod itself sees, with no effect on DNS.',
    hostAliases: "Extra lines for the pod's /etc/hosts.",
    dnsPolicy:
      "ClusterFirst (the default) asks the cluster's DNS; with `hostNetwork`, use ClusterFirstWithHostNet for that. Default takes the node's settings, and None only `dnsConfig`.",
    dnsConfig: "Additions to the pod's /etc/resolv.conf, on top of what `dnsPolicy` puts there.",
    enableServiceLinks:
      'Whether containers get variables such as NAME_SERVICE_HOST for the Services of the namespace. Default true.',
  },
  PodReadinessGate: {
    _: 'One more condition for a pod to be ready.',
    conditionType: 'The type to look for in `status.conditions`. While it is missing, it counts as False.',
  },
  PodOS: { _: 'An operating system.', name: 'Either linux or windows.' },
  PodResourceClaim: {
    _: "Brings a ResourceClaim into a pod. Give either a claim's name or a template's.",
    name: 'What containers call it in `resources.claims`.',
    resourceClaimName: "An existing ResourceClaim in the pod's namespace.",
    resourceClaimTemplateName:
      'A ResourceClaimTemplate from which the pod gets a claim of its own, deleted along with it.',
  },
  HostAlias: {
    _: 'One line of /etc/hosts.',
    ip: 'The address that the names resolve to.',
    hostnames: 'The names for that address.',
  },
  PodDNSConfig: {
    _: 'Settings for the resolver in a pod.',
    nameservers: 'The IP addresses of DNS servers, at most 3.',
    searches: 'Domains to try after a short name, at most 32.',
    options: 'Entries for the options line. Each replaces any of the same name.',
  },
  PodDNSConfigOption: {
    _: 'One option in /etc/resolv.conf.',
    name: 'Which option, such as ndots.',
    value: 'What follows the colon, if the option takes anything.',
  },

  PodStatus: {
    _: 'How a pod and its containers are doing.',
    phase:
      'Pending until its containers start, then Running, and at last Succeeded or Failed. Running does not mean ready.',
    conditions,
    reason: 'One CamelCase word for what led to this phase, such as Evicted.',
    message: 'What led to this phase, in words for people.',
    hostIP: 'The address of the node that it runs on.',
    hostIPs: 'The addresses of that node, one for each IP family. The first is `hostIP`.',
    podIP: 'The address at which other pods reach it. Empty until its network is set up.',
    podIPs: 'Its addresses, one for each IP family. The first is `podIP`.',
    startTime: 'When its node took it on, which is before any image is pulled.',
    containerStatuses: 'How each of `spec.containers` is doing. Find them by name, as the order may differ.',
    initContainerStatuses: 'How each of `spec.initContainers` is doing.',
    ephemeralContainerStatuses: 'How each of `spec.ephemeralContainers` is doing.',
    qosClass:
      'Guaranteed if all CPU and memory requests equal their limits, BestEffort if there are none of either, and otherwise Burstable.',
    nominatedNodeName: 'The node on which other pods are being displaced for this one. It may still land elsewhere.',
    resize: 'Deprecated: look at the conditions PodResizePending and PodResizeInProgress.',
    resourceClaimStatuses: 'Which ResourceClaims were made from templates for this pod.',
    extendedResourceClaimStatus: 'Alpha. The ResourceClaim that was made for the extended resources that it requests.',
    observedGeneration,
  },
  PodCondition: {
    ...conditionOf(
      'a pod',
      'Such as PodScheduled, Initialized, ContainersReady or Ready. Services send traffic to pods that are Ready.',
    ),
    lastProbeTime: 'When it was last checked. Usually not set.',
    observedGeneration,
  },
  PodIP: { _: 'One address of a pod.', ip: 'An IPv4 or IPv6 address.' },
  HostIP: { _: "One address of a pod's node.", ip: 'An IPv4 or IPv6 address.' },
  PodResourceClaimStatus: {
    _: 'Records the ResourceClaim that was made for a pod.',
    name: 'Which entry of `spec.resourceClaims` it is for.',
    resourceClaimName: 'The ResourceClaim that was made. Absent if none was needed.',
  },
  PodExtendedResourceClaimStatus: {
    _: 'Records how extended resources were turned into requests for devices.',
    resourceClaimName: 'The ResourceClaim that holds the requests.',
    requestMappings: 'Which request stands for which resource of which container.',
  },
  ContainerExtendedResourceRequest: {
    _: "Ties a container's extended resource to a request for a device.",
    containerName: 'The container that asked.',
    resourceName: 'What it asked for, such as example.com/gpu.',
    requestName: 'The request in the ResourceClaim that stands for it.',
  },

  PodTemplate: {
    _: 'A pattern for pods, stored by itself for other controllers to use. It runs nothing.',
    template: 'What such pods are to be made from.',
  },
  PodTemplateSpec: {
    _: 'A pattern for pods.',
    metadata: 'The labels and annotations that each pod gets.',
    spec: 'The `spec` that each pod gets.',
  },
};
