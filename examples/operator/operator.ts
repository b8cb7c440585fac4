// A Website becomes a ConfigMap with its page, a Deployment that serves it, and a Service.
import type { Environment, Resource } from 'coracle/client';
import {
  ConfigMaps,
  controllerReference,
  Deployments,
  onChange,
  onOwned,
  runController,
  Services,
} from 'coracle/client';
// Written from crd.yaml, by `npx coracle types crd.yaml -o website.generated.ts`.
import { Websites } from './website.generated.ts';

export { Websites };

const server = {
  name: 'httpd',
  image: 'localhost/coracle/hello:1',
  command: ['sh', '-c', 'trap exit TERM; httpd -f -p 8080 -h /site & wait'],
  volumeMounts: [{ name: 'site', mountPath: '/site' }],
  readinessProbe: { httpGet: { port: 8080 } },
  resources: { limits: { memory: '32Mi' } },
};

export function runOperator(environment: Environment): Promise<void> {
  const { informers } = environment;
  const websites = informers.of(Websites);
  const owned = [ConfigMaps, Deployments, Services].map((resource: Resource) =>
    onOwned(informers.of(resource), Websites),
  );

  return runController(environment, {
    name: 'website',
    triggers: [onChange(websites), ...owned],
    async reconcile(key, { client }) {
      const website = websites.get(key);
      // What it owned goes with it: the garbage collector follows the owner references.
      if (!website || website.metadata.deletionTimestamp) return;

      const { name, namespace } = website.metadata;
      const metadata = { name, namespace, ownerReferences: [controllerReference(website)] };
      const labels = { website: name };
      const template = {
        metadata: { labels },
        spec: { containers: [server], volumes: [{ name: 'site', configMap: { name } }] },
      };
      const workload = { replicas: website.spec.replicas, selector: { matchLabels: labels }, template };
      const entrance = { selector: labels, ports: [{ port: 80, targetPort: 8080 }] };

      // Applying what is already so changes nothing, so every turn can state the whole intent.
      const force = true;
      await client.apply(ConfigMaps, { metadata, data: { 'index.html': website.spec.html } }, { force });
      const deployment = await client.apply(Deployments, { metadata, spec: workload }, { force });
      const service = await client.apply(Services, { metadata, spec: entrance }, { force });

      const status = { readyReplicas: deployment.status.readyReplicas ?? 0, url: `http://${service.spec.clusterIP}/` };
      await client.patch(Websites, metadata, { status }, { subresource: 'status' });
    },
  });
}
