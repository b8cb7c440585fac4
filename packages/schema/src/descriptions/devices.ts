// Dynamic resource allocation: the group resource.k8s.io.
import type { Descriptions } from './format.ts';
import { conditions, spec, specAndStatus } from './recurring.ts';

const request = {
  deviceClassName: 'The DeviceClass to choose from.',
  selectors: "Tests that a device must pass, on top of the class's own.",
  allocationMode: 'ExactCount (the default) takes `count` devices. All takes every one that matches.',
  count: 'How many devices, for ExactCount. Default 1.',
  tolerations: 'Alpha. The taints on devices that do not rule them out.',
  capacity: "Alpha. How much of each device's capacity is needed.",
};

const allocatedDevice = {
  driver: 'The driver that offers the device.',
  pool: "Which of that driver's pools it is in.",
  device: 'Its name in that pool.',
  shareID: 'Alpha. Tells this share of the device from those of other claims.',
};

const binding = {
  bindingConditions: 'Alpha. Conditions of the device that must all be True before a pod is bound to its node.',
  bindingFailureConditions: 'Alpha. If any of these conditions is True, the pod is scheduled afresh.',
};

const opaque = 'Settings in a form that only the driver understands.';
const requests = 'The requests that it applies to. If empty, all.';

export const devices: Descriptions = {
  DeviceClass: { _: 'A sort of device, such as a model of GPU, that a ResourceClaim can ask for.', spec },
  DeviceClassSpec: {
    _: 'Which devices belong to a class.',
    selectors: 'Tests that a device must all pass.',
    config: 'Settings for every device that is claimed through the class.',
    extendedResourceName: 'Alpha. Lets containers ask for these devices in `resources`, under this name.',
  },
  DeviceSelector: { _: 'A test of a device.', cel: 'The test, written in CEL.' },
  CELDeviceSelector: {
    _: 'Picks devices by what their drivers publish.',
    expression: 'CEL that gives a boolean, from `device.driver`, `device.attributes` and `device.capacity`.',
  },
  DeviceClassConfiguration: { _: 'Settings that come with a class.', opaque },
  OpaqueDeviceConfiguration: {
    _: 'Settings that are passed to a driver unread.',
    driver: 'The driver that they are for.',
    parameters: 'Any JSON object, usually with an `apiVersion` and a `kind`.',
  },

  ResourceClaim: {
    _: 'Asks for devices, such as GPUs, for the pods that name it. The scheduler picks them.',
    ...specAndStatus,
  },
  ResourceClaimSpec: { _: 'What a claim asks for. It cannot be changed.', devices: 'The devices that are needed.' },
  DeviceClaim: {
    _: 'A set of devices that are allocated together or not at all.',
    requests: 'Each asks for one or more devices. All must be met.',
    constraints: 'What the chosen devices must have in common, or must not.',
    config: 'Settings for their drivers. They play no part in the choice.',
  },
  DeviceRequest: {
    _: 'One need for devices. Give either `exactly` or `firstAvailable`.',
    name: 'What containers, constraints and settings call this request.',
    exactly: 'The one sort of device that will do.',
    firstAvailable: 'Alternatives, the best first. The first that can be met is taken.',
  },
  ExactDeviceRequest: {
    _: 'Asks for devices of one class.',
    ...request,
    adminAccess:
      'Get at devices even while others use them, as for monitoring. The namespace must be labelled to allow it.',
  },
  DeviceSubRequest: { _: 'One alternative of a request.', name: 'Others refer to it as REQUEST/NAME.', ...request },
  CapacityRequirements: {
    _: 'What is needed of a single device.',
    requests: 'The least amount of each named capacity.',
  },
  DeviceToleration: {
    _: 'Lets a request take devices that have a certain taint.',
    key: "The taint's key. Empty, with the operator Exists, it stands for every key.",
    operator: 'Equal (the default) compares `value` too. Exists takes any value.',
    value: 'The value that the taint must have, with Equal.',
    effect: 'Tolerate only NoSchedule or NoExecute. By default, both.',
    tolerationSeconds: 'For NoExecute: how long pods may stay once the taint appears. By default, for ever.',
  },
  DeviceConstraint: {
    _: 'A rule on several devices together.',
    requests,
    matchAttribute: 'An attribute in which they must all agree, such as their NUMA node.',
    distinctAttribute: 'Alpha. An attribute in which they must all differ.',
  },
  DeviceClaimConfiguration: { _: 'Settings that come with a claim.', requests, opaque },
  ResourceClaimStatus: {
    _: 'Which devices a claim got, and who uses them.',
    allocation: 'Set once devices have been chosen.',
    reservedFor: 'The pods that may use the claim now. It keeps its devices while there are any.',
    devices: 'What the drivers report of each device.',
  },
  AllocationResult: {
    _: "The scheduler's choice for a claim.",
    devices: 'The chosen devices, with their settings.',
    nodeSelector: 'The nodes from which they can be used. Unset means all.',
    allocationTimestamp: 'Alpha. When the choice was made.',
  },
  DeviceAllocationResult: {
    _: 'All that drivers need in order to prepare the devices.',
    results: 'One entry for each chosen device.',
    config: 'The settings of the classes and of the claim, gathered.',
  },
  DeviceRequestAllocationResult: {
    _: 'One chosen device.',
    request: 'The request that it was chosen for.',
    ...allocatedDevice,
    ...binding,
    adminAccess: 'True if it was given for administration, which leaves it free for others.',
    tolerations: "Alpha. The request's tolerations at the time of the choice.",
    consumedCapacity: 'Alpha. How much of a shared device this takes up.',
  },
  DeviceAllocationConfiguration: {
    _: 'Settings for chosen devices.',
    source: 'Where they came from: FromClass or FromClaim.',
    requests,
    opaque,
  },
  ResourceClaimConsumerReference: {
    _: "Points to a user of a claim, in the claim's namespace.",
    apiGroup: 'Its API group. Empty for the core group.',
    resource: 'Its resource, such as pods.',
    name: 'Its `metadata.name`.',
    uid: 'Its `metadata.uid`, which tells it from a later object of the same name.',
  },
  AllocatedDeviceStatus: {
    _: "A driver's report on one device of a claim.",
    ...allocatedDevice,
    conditions,
    data: 'Whatever else the driver has to say, as JSON.',
    networkData: 'For a network device: how it appears in the pod.',
  },
  NetworkDeviceData: {
    _: 'A network interface.',
    interfaceName: 'What it is called in the pod, such as net1.',
    ips: 'Its addresses with their prefix lengths, such as 192.0.2.5/24.',
    hardwareAddress: 'Its MAC address.',
  },

  ResourceClaimTemplate: {
    _: 'Gives each pod that names it a ResourceClaim of its own.',
    spec: 'What each claim is made from.',
  },
  ResourceClaimTemplateSpec: {
    _: 'A pattern for ResourceClaims. It cannot be changed.',
    metadata: 'The labels and annotations that each claim gets.',
    spec: 'The `spec` that each claim gets.',
  },

  ResourceSlice: {
    _: "A driver's list of devices that can be claimed. The scheduler chooses from these.",
    spec: 'What is on offer.',
  },
  ResourceSliceSpec: {
    _: 'Some devices of one pool. Exactly one of the four fields about nodes says where they can be used.',
    driver: 'The driver that offers them.',
    pool: 'The pool that they belong to, which may span several slices.',
    devices: 'The devices, at most 128.',
    nodeName: 'The one node that has them.',
    nodeSelector: 'The nodes that can reach them.',
    allNodes: 'True if every node can reach them.',
    perDeviceNodeSelection: 'Alpha. True if each device says for itself which nodes can reach it.',
    sharedCounters: 'Alpha. Stocks that several devices draw on, as the partitions of one GPU do.',
  },
  ResourcePool: {
    _: 'A set of devices whose names are unique.',
    name: "Unique for the driver. It is often the node's name.",
    generation: 'Rises whenever the pool changes. Only the slices with the highest number count.',
    resourceSliceCount: 'How many slices this generation has, so that a reader knows when it has seen all.',
  },
  Device: {
    _: 'One device that can be claimed.',
    name: 'Unique within its pool, and a DNS label.',
    attributes: 'Facts for selectors to test, such as its model.',
    capacity: 'Amounts that it has, such as of memory.',
    consumesCounters: 'Alpha. What it takes from `sharedCounters` while it is allocated.',
    nodeName: 'Alpha. With `perDeviceNodeSelection`: the one node that has it.',
    nodeSelector: 'Alpha. With `perDeviceNodeSelection`: the nodes that can reach it.',
    allNodes: 'Alpha. With `perDeviceNodeSelection`: true if every node can reach it.',
    taints: 'Alpha. Marks that keep away the requests that do not tolerate them.',
    bindsToNode: 'Alpha. If true, an allocation holds only for the node that was chosen with it.',
    ...binding,
    allowMultipleAllocations: 'Alpha. If true, several requests can share it, each taking part of its capacity.',
  },
  DeviceAttribute: {
    _: 'One fact about a device. Give exactly one field.',
    int: 'The value, if it is a whole number.',
    bool: 'The value, if it is true or false.',
    string: 'The value, if it is text. At most 64 characters.',
    version: 'The value, if it is a semantic version such as 1.2.3.',
  },
  DeviceCapacity: {
    _: 'One amount that a device has.',
    value: 'How much there is in all.',
    requestPolicy: 'Alpha. In what portions it can be shared out.',
  },
  CapacityRequestPolicy: {
    _: 'The portions of a capacity. A request is rounded up to the next that is allowed.',
    default: 'What a request gets if it names no amount.',
    validValues: 'The allowed portions, in rising order.',
    validRange: 'The allowed portions as a range, in place of `validValues`.',
  },
  CapacityRequestPolicyRange: {
    _: 'A range of portions.',
    min: 'The smallest portion.',
    max: 'The largest portion, if there is a limit.',
    step: 'Portions go up from `min` by this much at a time.',
  },
  CounterSet: {
    _: 'Stocks that several devices draw on.',
    name: 'What those devices call the set.',
    counters: 'How much there is of each stock.',
  },
  DeviceCounterConsumption: {
    _: 'What a device draws from one set of stocks.',
    counterSet: 'Which entry of `sharedCounters`.',
    counters: 'How much it takes of each stock.',
  },
  Counter: { _: 'An amount of one stock.', value: 'How much, such as 40Gi.' },
  DeviceTaint: {
    _: 'A mark on a device, such as that it is faulty.',
    key: 'What the taint is about.',
    value: 'An optional detail that a toleration can match.',
    effect: 'NoSchedule bars new claims. NoExecute also evicts the pods that use the device.',
    timeAdded: 'When the device got the taint.',
  },
};
