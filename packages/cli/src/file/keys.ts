// What `coracle.yaml` may hold. A key that is named like one of `UpOptions` needs its entry here, one in the cluster
// package's `dropped-settings.ts`, and a line in `notice.ts` if it reaches beyond the cluster. `npm run schema:file`
// then writes the JSON Schema again.
import { existsSync, statSync } from 'node:fs';
import { parseDuration } from '@coracle/api';
import { CLUSTER_NAME_PATTERN, LIMITS, parsePublish } from '@coracle/cluster';
import { parseMount } from '../up-values.ts';
import { flags } from './flags.ts';
import { nodes } from './nodes.ts';
import {
  converted,
  described,
  either,
  fields,
  list,
  oneOf,
  parsed,
  text,
  truth,
  type ValueOf,
  wholeNumber,
  word,
} from './shapes.ts';

const port = wholeNumber(1, 65_535);
const path = converted(text('a path'), (value, place) => place.resolve(value));

const mount = either(
  parsed('FOLDER[:PATH]', (value, place) => parseMount(value, (source) => place.resolve(source))),
  converted(
    fields({ source: path, target: text('an absolute path', /^\//) }, { required: ['source'] }),
    ({ source, target = source }) => ({ source, target }),
  ),
);

const publishedPort = parsed('[ADDRESS:]PORT:TARGET, such as 8080:80', (value) => {
  parsePublish(value);
  return value;
});

/** An archive becomes its absolute path, and the name of an image stays as it is. */
const image = converted(text('an archive, or the name of an image'), (value, place) => {
  const isArchive = /^[./~]|\.(tar|tgz|gz)$/.test(value) || (!/[:@]/.test(value) && isFile(place.resolve(value)));
  return isArchive ? place.resolve(value) : value;
});

const isFile = (file: string) => existsSync(file) && statSync(file).isFile();

const fromKind = 'This looks like a file for kind or k3d, or a manifest. `coracle up --help` shows a file for Coracle.';

export const clusterKeys = fields(
  {
    name: described(
      "The cluster's name. Its context is coracle-NAME.",
      word('at most 63 lower-case letters, digits, dashes and dots', CLUSTER_NAME_PATTERN),
    ),
    dir: described("The cluster's data folder, if it is not to be in your state folder.", path),
    nodes: described('Nodes that run real containers: how many, or a list with labels and taints.', nodes),
    simulatedNodes: described('Nodes that only pretend to run their pods.', wholeNumber(0, LIMITS.simulatedNodes)),
    replicas: described('Copies of etcd and of each control plane component.', wholeNumber(1, LIMITS.replicas)),
    port: described("The API server's port.", port),
    listen: described('An address of the machine at which other machines reach the API.', text('an IPv4 address')),
    mounts: described("Folders to share with the nodes' hostPath volumes.", list(mount)),
    publish: described(
      'Ports of the machine to forward to a node port, a host port or the Ingress.',
      list(publishedPort),
    ),
    registry: described('The port of an image registry to run on loopback, or true for 5000.', either(port, truth)),
    registryMirror: described(
      'A registry that nodes ask first for images.',
      text('a URL such as http://localhost:5000', /^https?:\/\/[!-~]+$/),
    ),
    mergeKubeconfig: described('Whether to add the cluster to your own kubeconfig, as its current context.', truth),
    flags: described('Flags for the components. A relative path in one is relative to this file.', flags),
    without: described('Components to leave out, to run your own.', list(oneOf(['scheduler', 'controller-manager']))),
    images: described('Images to load: archives, or names of images in the local Docker.', list(image)),
    manifests: described('Files, folders and kustomizations to apply in this order, and to wait for.', list(path)),
    timeout: described('How long to wait for the manifests.', parsed('a time such as 90s or 5m', parseDuration)),
    $schema: described('Where an editor finds this schema.', text('a path')),
  },
  { neverEmpty: ['name', 'dir'], advice: new Map(['kind', 'apiVersion'].map((key) => [key, fromKind])) },
);

export type ClusterKeys = ValueOf<typeof clusterKeys>;

export const clusterFileSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'coracle.yaml',
  description: 'A local cluster, as `coracle up` makes it.',
  ...clusterKeys.schema,
};
