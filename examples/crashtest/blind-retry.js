// The bug: it takes an error to mean that nothing was created, and lets the server choose the name.
// If the answer to the create is lost, the retry doubles the ConfigMap.
import { ConfigMaps } from 'coracle/client';
import { operate, ownedBy, pageOf, Websites } from './operate.js';

await operate([], async (website, client) => {
  if (website.status?.url) return;
  const { name, ...metadata } = { ...ownedBy(website), generateName: `${website.metadata.name}-` };
  const page = await client.create(ConfigMaps, { metadata, data: pageOf(website) });
  const status = { url: `configmap:${page.metadata.name}` };
  await client.patch(Websites, website.metadata, { status }, { subresource: 'status' });
});
