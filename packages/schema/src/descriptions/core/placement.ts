// What decides the node that a pod goes to.
import type { Descriptions } from '../format.ts';

const weight = 'How much this wish counts against the others, from 1 to 100.';
const topologyKey =
  'The node label whose values mark out the domains, such as kubernetes.io/hostname for single nodes.';
const matchLabelKeys =
  'Count only pods that have the same values as this pod for these labels, such as pod-template-hash.';

export const placement: Descriptions = {
  Binding: {
    _: 'Assigns the pod of the same name to a node. A scheduler posts it, and it is not stored.',
    target: 'The Node that the pod is to run on.',
  },
  PodSchedulingGate: {
    _: 'Holds a pod back from the scheduler.',
    name: 'Tells whoever is to remove the gate that it is theirs. Unique within the pod.',
  },
  Affinity: {
    _: 'Rules and wishes for where a pod goes. They count only when it is scheduled, and never move it later.',
    nodeAffinity: 'Chooses nodes by their labels.',
    podAffinity: 'Puts the pod near certain other pods.',
    podAntiAffinity: 'Keeps the pod apart from certain other pods.',
  },
  NodeAffinity: {
    _: 'Which nodes a pod needs, and which it likes better.',
    requiredDuringSchedulingIgnoredDuringExecution:
      'The pod goes only to a node that matches, and waits if there is none.',
    preferredDuringSchedulingIgnoredDuringExecution: 'Nodes rank higher by the weights of the terms that they match.',
  },
  PreferredSchedulingTerm: { _: 'A wish for certain nodes.', weight, preference: 'Which nodes get the weight.' },
  NodeSelector: { _: 'Picks nodes.', nodeSelectorTerms: 'Alternatives: a node needs to match only one of them.' },
  NodeSelectorTerm: {
    _: 'Tests that a node must all pass. A term with no tests matches no node.',
    matchExpressions: "Tests of the node's labels.",
    matchFields: "Tests of the node's fields, of which only metadata.name can be used.",
  },
  NodeSelectorRequirement: {
    _: 'A test of one label or field of a node.',
    key: 'The label or field to look at.',
    operator: 'In, NotIn, Exists or DoesNotExist; or Gt or Lt, which compare whole numbers.',
    values: 'What to compare with: one or more for In and NotIn, exactly one for Gt and Lt, and otherwise none.',
  },
  PodAffinity: {
    _: 'Which pods to share a node or zone with.',
    requiredDuringSchedulingIgnoredDuringExecution: 'The pod goes only where each of these terms finds a pod.',
    preferredDuringSchedulingIgnoredDuringExecution: 'Nodes rank higher where these terms find pods.',
  },
  PodAntiAffinity: {
    _: 'Which pods not to share a node or zone with.',
    requiredDuringSchedulingIgnoredDuringExecution: 'The pod goes only where none of these terms finds a pod.',
    preferredDuringSchedulingIgnoredDuringExecution: 'Nodes rank lower where these terms find pods.',
  },
  WeightedPodAffinityTerm: {
    _: 'A wish to be near certain pods, or away from them.',
    weight,
    podAffinityTerm: 'Which pods the wish is about.',
  },
  PodAffinityTerm: {
    _: 'Picks pods, and says what counts as near them: being in the same domain.',
    labelSelector: 'Which pods are meant. Without it, none are.',
    namespaces: "Where to look for them. With neither this nor `namespaceSelector`, in the pod's own namespace.",
    namespaceSelector: 'Also look in the namespaces that have these labels. An empty selector means all.',
    topologyKey,
    matchLabelKeys,
    mismatchLabelKeys: 'Count only pods that differ from this pod in these labels.',
  },
  TopologySpreadConstraint: {
    _: 'Keeps similar pods evenly spread over domains, such as nodes or zones.',
    maxSkew: 'How many more of the pods a domain may have than the emptiest one. At least 1.',
    topologyKey,
    whenUnsatisfiable: 'DoNotSchedule makes the pod wait. ScheduleAnyway only favours the emptier domains.',
    labelSelector: "Which pods to count, in this pod's namespace.",
    matchLabelKeys,
    minDomains: 'While there are fewer domains than this, the emptiest is taken to hold 0. Only with DoNotSchedule.',
    nodeAffinityPolicy:
      "Honor (the default) leaves out nodes that the pod's node selector or affinity rules out. Ignore counts them.",
    nodeTaintsPolicy:
      'Honor leaves out nodes whose taints the pod does not tolerate. Ignore (the default) counts them.',
  },
  Taint: {
    _: 'A mark on a node that keeps away the pods that do not tolerate it.',
    key: 'What the taint is about, such as node.kubernetes.io/not-ready.',
    value: 'An optional detail that a toleration can match.',
    effect:
      'NoSchedule bars new pods, PreferNoSchedule only discourages them, and NoExecute also evicts those that run.',
    timeAdded: 'When the node got the taint. It is mostly set for NoExecute.',
  },
  Toleration: {
    _: 'Lets a pod onto nodes that have a certain taint. It does not draw the pod there.',
    key: "The taint's key. Empty, with the operator Exists, it stands for every key.",
    operator: 'Equal (the default) compares `value` too. Exists takes any value.',
    value: 'The value that the taint must have, with Equal.',
    effect: 'Tolerate only NoSchedule, PreferNoSchedule or NoExecute. By default, all three.',
    tolerationSeconds: 'For NoExecute: how long the pod may stay once the taint appears. By default, for ever.',
  },
};
