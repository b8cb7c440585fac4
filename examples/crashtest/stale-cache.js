// The bug: it believes its cache of ConfigMaps, which may not hold what it has just created. The controller runner guards
// against that, but only for informers without a selector, and for writes through the turn's client.
// If the ConfigMaps' events are late, the second turn finds none, and doubles the ConfigMap.
import { ConfigMaps } from 'coracle/client';
import { informers, operate, ownedBy, pageOf, Websites } from './operate.js';

const pages = informers.of(ConfigMaps, { labelSelector: 'website' });
await pages.synced;

await operate([], async (website, client) => {
  const { name, ...owned } = ownedBy(website);
  if (pages.list().some((page) => page.metadata.labels.website === name)) return;
  const metadata = { ...owned, generateName: `${name}-`, labels: { website: name } };
  await client.create(ConfigMaps, { metadata, data: pageOf(website) });
  await client.patch(Websites, website.metadata, { status: { url: `http://${name}/` } }, { subresource: 'status' });
});
