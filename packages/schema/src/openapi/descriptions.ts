// What `kubectl explain` says of the fields that every object has. Kubernetes' conformance suite looks for the first
// words of `apiVersion`, `metadata` and `creationTimestamp`.

type Descriptions = Readonly<Record<string, string>>;

export const OBJECT_DESCRIPTIONS: Descriptions = {
  apiVersion: 'APIVersion defines which group and version the fields belong to, such as apps/v1.',
  kind: 'What sort of object this is, such as Deployment.',
  metadata: "Standard object's metadata: its name, labels, owners and version.",
};

export const METADATA_DESCRIPTIONS: Descriptions = {
  annotations: 'Notes that tools keep on the object. Unlike labels, they cannot be selected by.',
  creationTimestamp: 'CreationTimestamp is a timestamp that the server sets once, when it first stores the object.',
  deletionGracePeriodSeconds: 'How long the object was given to end by itself. The server sets it at a deletion.',
  deletionTimestamp: 'Set by the server once a deletion has begun. The object stays until its finalizers are gone.',
  finalizers: 'Each names work that must be done before the object may go. Whoever does it removes the name.',
  generateName: 'If there is no name, the server makes one from this prefix and a random ending.',
  generation: 'Rises each time that the wanted state changes, so a status can say which one it reports on.',
  labels: 'Keys and values by which selectors find the object.',
  managedFields: 'Which writer owns which fields. Server-side apply goes by it.',
  name: 'Unique among the objects of this kind in its namespace. It cannot be changed.',
  namespace: 'The namespace that the object lives in. A kind that is not namespaced has none.',
  ownerReferences: 'The objects that this one depends on. It is deleted when all of them are gone.',
  resourceVersion: 'Changes with every write. An update that names an older one is refused.',
  selfLink: 'No longer set.',
  uid: 'Set by the server, and never used again, even for a later object of the same name.',
};
