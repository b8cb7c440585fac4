// ConfigMaps and Secrets, and how their values reach a container's environment.
import type { Descriptions } from '../format.ts';

const immutable =
  'Once true, the data can never be changed, and neither can this. Delete the object and make it again.';

/** For the types that read from a ConfigMap or a Secret. */
export function readingFrom(kind: 'ConfigMap' | 'Secret') {
  return {
    name: `Which ${kind} to read, in the pod's namespace.`,
    optional: `If true, the pod starts even though the ${kind} or a named key is missing. By default it waits.`,
  };
}

const key = 'Which of its keys holds the value.';

export const configuration: Descriptions = {
  ConfigMap: {
    _: 'Settings that pods read as environment variables or as files, up to 1 MiB in all. For passwords, use a Secret.',
    data: 'Text by key. A key consists of letters, digits, dashes, underscores and dots, and can become a file name.',
    binaryData: 'Bytes by key, in base64. A key cannot also be in `data`.',
    immutable,
  },
  Secret: {
    _: 'Passwords, keys or tokens that pods read as environment variables or as files, up to 1 MiB in all.',
    data: 'Values by key, in base64. That is no encryption: whoever may read the Secret has them.',
    stringData:
      'Values as plain text, for writing only. The server moves them into `data`, over any with the same key.',
    type: 'Opaque by default. Others, such as kubernetes.io/tls, demand certain keys. It cannot be changed.',
    immutable,
  },
  EnvVar: {
    _: 'One environment variable. Give either `value` or `valueFrom`.',
    name: 'What the program finds it under, such as LOG_LEVEL.',
    value: 'Its text. $(NAME) is filled in from earlier variables; write $$(NAME) to prevent that.',
    valueFrom: 'Takes the text from somewhere else, such as a Secret.',
  },
  EnvVarSource: {
    _: "Where a variable's value comes from. Give exactly one.",
    fieldRef: 'From a field of the pod itself, such as its name or address.',
    resourceFieldRef: "From a container's request or limit.",
    configMapKeyRef: 'From one key of a ConfigMap.',
    secretKeyRef: 'From one key of a Secret.',
    fileKeyRef: 'Alpha. From a file of KEY=VALUE lines, which an init container wrote.',
  },
  EnvFromSource: {
    _: 'A whole set of variables. Give either a ConfigMap or a Secret.',
    prefix: "Put before each key to make the variable's name.",
    configMapRef: 'Take them from this ConfigMap.',
    secretRef: 'Take them from this Secret.',
  },
  ConfigMapEnvSource: { _: 'All the keys of a ConfigMap, as variables.', ...readingFrom('ConfigMap') },
  SecretEnvSource: { _: 'All the keys of a Secret, as variables.', ...readingFrom('Secret') },
  ConfigMapKeySelector: { _: 'One value in a ConfigMap.', ...readingFrom('ConfigMap'), key },
  SecretKeySelector: { _: 'One value in a Secret.', ...readingFrom('Secret'), key },
  FileKeySelector: {
    _: 'One value in a file of KEY=VALUE lines.',
    volumeName: 'The emptyDir volume that holds the file.',
    path: 'Where the file is within that volume.',
    key,
    optional: 'If true, a missing file or key only leaves the variable unset.',
  },
  ObjectFieldSelector: {
    _: "One of the pod's own fields.",
    apiVersion: 'The version in which the path is meant. Default v1.',
    fieldPath:
      "Such as metadata.name or metadata.labels['app']. A variable can also take spec.nodeName or status.podIP.",
  },
  ResourceFieldSelector: {
    _: "One of a container's requests or limits, as a whole number.",
    containerName: 'Whose amount to read. A volume must say; for a variable the default is its own container.',
    resource: "Such as requests.cpu or limits.memory. Where no limit is set, the node's allocatable amount is given.",
    divisor: 'The unit to count in, such as 1m or 1Mi, rounding up. By default, cores or bytes.',
  },
};
