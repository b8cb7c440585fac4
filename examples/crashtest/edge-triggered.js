// The bug: it cleans up when it hears of a deletion, and a new list does not tell what is no longer there.
// If its watch breaks while the Website is deleted, the ConfigMap is leaked.
import { ConfigMaps } from 'coracle/client';
import { environment, nameOf, pageOf, Websites } from './operate.js';

const { client } = environment;
const publish = (website) => client.apply(ConfigMaps, { metadata: nameOf(website), data: pageOf(website) });

for (;;) {
  const { items, metadata } = await client.list(Websites);
  for (const website of items) await publish(website);
  try {
    for await (const { type, object } of client.watch(Websites, { resourceVersion: metadata.resourceVersion })) {
      await (type === 'DELETED' ? client.delete(ConfigMaps, nameOf(object)) : publish(object));
    }
  } catch (error) {
    console.error(`listing again: ${error.message}`);
  }
}
