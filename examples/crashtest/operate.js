// What the operators in this folder share. Each has one planted bug, which an undisturbed run does not show.
import { Client, controllerReference, createEnvironment, onChange, onOwned, runController } from 'coracle/client';

export const Websites = { apiVersion: 'example.com/v1', kind: 'Website', plural: 'websites', namespaced: true };

export const environment = createEnvironment(await Client.fromKubeconfig(), { signal: new AbortController().signal });
export const { informers } = environment;

/** Calls `reconcile(website, client)` when a Website changes, or an object of the `owned` kinds that it owns. */
export function operate(owned, reconcile) {
  const websites = informers.of(Websites);
  return runController(environment, {
    name: 'website',
    triggers: [onChange(websites), ...owned.map((resource) => onOwned(informers.of(resource), Websites))],
    async reconcile(key, { client }) {
      const website = websites.get(key);
      if (website) await reconcile(website, client);
    },
  });
}

export const nameOf = ({ metadata: { namespace, name } }) => ({ namespace, name });

/** The metadata of an object that is deleted with its Website. */
export const ownedBy = (website) => ({ ...nameOf(website), ownerReferences: [controllerReference(website)] });

export const pageOf = (website) => ({ 'index.html': website.spec.html });
