// What a client might try to slip in through a subresource.
import { equalJson, isPlainObject, type KubeObject } from '@coracle/api';

const signingRequest = `-----BEGIN CERTIFICATE REQUEST-----
MIHKMHMCAQAwETEPMA0GA1UEAwwGc2FtcGxlMFkwEwYHKoZIzj0CAQYIKoZIzj0D
AQcDQgAE5g5DnKB0BBIyD6jJZh8d9aJ8lIOQSAmP+PYtESiKp2sJlfwRMzm9GImB
PFA0KCX/6dLT99SsMWOl+1jXNUlE1qAAMAoGCCqGSM49BAMCA0cAMEQCIADdjdK/
+pY3yOCVDESPL6ly2ceRdiVio4k+LkUGzUr8AiBe/LeMk4JEC8yIM7yw1BxDte6D
RFYC0Cfk/WJyp/aEOg==
-----END CERTIFICATE REQUEST-----
`;

const object = (apiVersion: string, kind: string, spec: object, name = 'sample') => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

/** The kinds with a subresource that `samples.yaml` lacks. */
export const otherSamples = [
  object('resource.k8s.io/v1', 'ResourceClaim', { devices: {} }),
  object('storage.k8s.io/v1', 'VolumeAttachment', {
    attacher: 'example.com',
    nodeName: 'a',
    source: { persistentVolumeName: 'a' },
  }),
  object('certificates.k8s.io/v1', 'CertificateSigningRequest', {
    request: btoa(signingRequest),
    signerName: 'example.com/signer',
    usages: ['client auth'],
  }),
  object(
    'apiregistration.k8s.io/v1',
    'APIService',
    { group: 'sample.example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 },
    'v1.sample.example.com',
  ),
  object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    {
      group: 'example.org',
      scope: 'Cluster',
      names: { kind: 'Thing', plural: 'things' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
    'things.example.org',
  ),
];

const metadata = {
  labels: { added: 'yes' },
  annotations: { added: 'yes' },
  finalizers: ['example.com/added'],
  ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'a' }],
  generateName: 'added-',
  generation: 7,
  creationTimestamp: '2020-01-01T00:00:00Z',
  deletionTimestamp: '2020-01-01T00:00:00Z',
  deletionGracePeriodSeconds: 7,
};

export function* changesTo(sample: KubeObject & { spec?: object }): Generator<[string, (object) => void]> {
  for (const [field, value] of Object.entries(metadata))
    yield [`metadata.${field}`, (each) => Object.assign(each.metadata, { [field]: value })];
  for (const field of Object.keys(sample.spec ?? {}))
    yield [`spec.${field} removed`, (each) => Object.assign(each.spec, { [field]: undefined })];
}

/** The fields of the metadata and the spec that differ. */
export function differences(before, after): string[] {
  return ['metadata', 'spec'].flatMap((part) => {
    const [old, now] = [before, after].map((each) => (isPlainObject(each[part]) ? each[part] : {}));
    const changed = Object.keys({ ...old, ...now }).filter((field) => !equalJson(old[field], now[field]));
    return changed
      .filter((field) => field !== 'managedFields')
      .map((field) => `${part}.${field}`)
      .sort();
  });
}
