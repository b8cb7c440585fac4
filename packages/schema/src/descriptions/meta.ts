import type { Scalar } from '@coracle/api/schema';
import type { Descriptions } from './format.ts';
import { conditionOf, observedGeneration } from './recurring.ts';

/** For the scalars that OpenAPI has as named types. */
export const scalarDescriptions: Partial<Record<Scalar, string>> = {
  Quantity:
    'An amount with an optional suffix: m for thousandths, k, M, G or T for powers of 1000, or Ki, Mi, Gi or Ti for powers of 1024.',
  IntOrString: 'Either a whole number or a string. A number in quotes counts as a string.',
};

export const meta: Descriptions = {
  ObjectMeta: {
    _: 'What every stored object has, whatever its kind.',
    name: 'Unique among the objects of this kind in its namespace. It cannot be changed.',
    generateName: 'If there is no name, the server makes one from this prefix and a random ending.',
    namespace: 'The namespace that the object lives in. A kind that is not namespaced has none.',
    selfLink: 'No longer set.',
    uid: 'Set by the server, and never used again, even for a later object of the same name.',
    resourceVersion: 'Changes with every write. An update that names an older one is refused.',
    generation: 'Rises each time that the wanted state changes, so a status can say which one it reports on.',
    // Kubernetes' conformance suite looks for the first four words.
    creationTimestamp: 'CreationTimestamp is a timestamp that the server sets once, when it first stores the object.',
    deletionTimestamp: 'Set by the server once a deletion has begun. The object stays until its finalizers are gone.',
    deletionGracePeriodSeconds: 'How long the object was given to end by itself. The server sets it at a deletion.',
    labels: 'Keys and values by which selectors find the object.',
    annotations: 'Notes that tools keep on the object. Unlike labels, they cannot be selected by.',
    ownerReferences: 'The objects that this one depends on. It is deleted when all of them are gone.',
    finalizers: 'Each names work that must be done before the object may go. Whoever does it removes the name.',
    managedFields: 'Which writer owns which fields. Server-side apply goes by it.',
  },
  OwnerReference: {
    _: 'Names an owner, which is in the same namespace or in none.',
    apiVersion: "The owner's group and version, such as apps/v1.",
    kind: "The owner's kind, such as ReplicaSet.",
    name: "The owner's `metadata.name`.",
    uid: "The owner's `metadata.uid`, so that a later object of the same name does not count.",
    controller: 'True for the one owner, at most, that manages this object.',
    blockOwnerDeletion: 'If true, a foreground deletion of the owner waits until this object is gone.',
  },
  ManagedFieldsEntry: {
    _: 'The fields that one writer owns.',
    manager: 'Who wrote them: the `fieldManager` of the request, or else the name of the client program.',
    operation: 'Apply for server-side apply, and Update for any other write.',
    apiVersion: 'The group and version in which the fields are named.',
    time: 'When this writer last changed them.',
    fieldsType: 'The format of the set of fields. Always FieldsV1.',
    fieldsV1:
      'The fields as a tree. A key begins with f: for a field, k: for a keyed item and v: for a value in a set.',
    subresource: 'The subresource through which they were written, such as status. Empty for the object itself.',
  },
  ListMeta: {
    _: 'Says which moment a list shows, and whether more of it follows.',
    selfLink: 'No longer set.',
    resourceVersion: 'The moment that the list shows. Start a watch from it to miss no change.',
    continue: 'Set if `limit` cut the list short. Pass it as `continue` to get the next page, before it expires.',
    remainingItemCount: 'About how many items the later pages hold. Absent if the request had a selector.',
  },
  Condition: {
    ...conditionOf('an object', 'What the finding is about, in CamelCase, such as Ready.'),
    observedGeneration,
  },
  LabelSelector: {
    _: 'Picks objects by their labels. Every part must match, so an empty selector picks everything.',
    matchLabels: 'Labels that an object must have, with exactly these values.',
    matchExpressions: 'Tests that its labels must all pass, for when equality is not enough.',
  },
  LabelSelectorRequirement: {
    _: 'A test of one label.',
    key: 'The label to look at.',
    operator: 'In, NotIn, Exists or DoesNotExist. An object without the label passes NotIn.',
    values: 'What In and NotIn compare with. Leave it out for the other two.',
  },
  FieldSelectorRequirement: {
    _: 'A test of one field.',
    key: 'The field to look at, such as spec.nodeName.',
    operator: 'How to test it: In, NotIn, Exists or DoesNotExist.',
    values: 'What In and NotIn compare with. Leave it out for the other two.',
  },
  DeleteOptions: {
    _: 'The body of a request to delete, which says how to go about it.',
    gracePeriodSeconds: 'How long a pod gets to stop, in place of its own setting. With 0 the object goes at once.',
    preconditions: 'Delete only if the object is still the one that you saw. Otherwise the answer is 409.',
    orphanDependents: 'Deprecated: true means the same as `propagationPolicy: Orphan`.',
    propagationPolicy:
      'What becomes of the objects that it owns: Background deletes them afterwards, Foreground first, and Orphan keeps them.',
    dryRun: 'With ["All"], everything is checked and nothing is deleted.',
    ignoreStoreReadErrorWithClusterBreakingPotential:
      'Alpha. Removes an object whose stored form cannot be read, with no regard for finalizers.',
  },
  Preconditions: {
    _: 'What must be true of an object for a request to go ahead.',
    uid: 'The uid that it must have, which rules out a newer object of the same name.',
    resourceVersion: 'The version that it must have, which rules out any change since you read it.',
  },
  Status: {
    _: 'The answer to a request that failed, or that has no object to return.',
    metadata: 'Mostly empty. When a `continue` token has expired, it may hold one with which to go on.',
    status: 'Success or Failure.',
    message: 'What happened, in words for people.',
    reason: 'What went wrong, as a word for programs to match, such as NotFound or Conflict.',
    details: 'Which object was meant, and which of its fields are at fault.',
    code: 'The HTTP status of the answer, such as 404.',
  },
  StatusDetails: {
    _: 'The particulars of an answer. Which of them are set depends on its reason.',
    name: 'The name of the object that was meant.',
    group: "That object's API group.",
    kind: "That object's kind, or its resource, such as pods.",
    uid: "That object's uid, if it is known.",
    causes: 'Each separate fault, such as each invalid field.',
    retryAfterSeconds: 'How long to wait before you try again.',
  },
  StatusCause: {
    _: 'One of the faults for which a request failed.',
    reason: 'The sort of fault, such as FieldValueRequired.',
    message: 'The fault, in words for people.',
    field: 'Where the fault is, such as spec.containers[0].image.',
  },
  WatchEvent: {
    _: 'One message of a watch.',
    type: 'ADDED, MODIFIED, DELETED, BOOKMARK or ERROR.',
    object:
      'The object after the change, or as it last was if DELETED. A BOOKMARK has only a version, an ERROR a Status.',
  },
  APIResourceList: {
    _: 'The discovery document that tells clients what one API group and version serves.',
    groupVersion: 'Which group and version it is about, such as apps/v1.',
    resources: 'Everything that is served there, subresources included.',
  },
  APIResource: {
    _: 'One resource or subresource, as discovery announces it.',
    name: 'The plural that stands in URLs, such as pods or pods/log.',
    singularName: 'The name for one of them, such as pod.',
    namespaced: 'Whether each object lives in a namespace.',
    kind: 'The kind of its objects, such as Pod.',
    verbs: 'What can be done with it, such as get, list, watch and create.',
    shortNames: 'Abbreviations that kubectl accepts, such as po.',
    categories: 'Names that stand for several resources at once, as in `kubectl get all`.',
    group: "The group of its kind, where that is not the list's own, as for a scale subresource.",
    version: "The version of its kind, where that is not the list's own.",
    storageVersionHash: 'Changes when objects begin to be stored in another version. Only compare it for equality.',
  },
};
