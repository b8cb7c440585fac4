import {
  type CustomResourceDefinition,
  CustomResourceDefinitions,
  equalJson,
  isConditionTrue,
  isDeleting,
} from '@coracle/api';
import type { ServerContext } from '../../core/request/context.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import { WebhookCaller } from '../admission/webhooks/caller.ts';
import { runDefinitionController } from './controller.ts';
import { customKinds } from './custom-kind.ts';
import { definitionKind } from './definition/kind.ts';

/** Serves CustomResourceDefinitions, and the kinds of each from the moment that this server's cache has it. */
export function createCustomResources(context: ServerContext): Extension {
  const { store, registry, signal } = context;
  const webhooks = new WebhookCaller(store, signal);

  function serve(name: string, definition: CustomResourceDefinition | undefined): void {
    const isTerminating = () => {
      const current = store.get(CustomResourceDefinitions, undefined, name);
      return !current || isDeleting(current.object);
    };
    registry.set(`definition ${name}`, definition ? customKinds(definition, { webhooks, isTerminating }) : []);
  }

  store.follow(CustomResourceDefinitions, ({ type, entry, previous }) => {
    const isServed = type !== 'DELETED' && isConditionTrue(entry.object.status.conditions, 'Established');
    // Replacing a kind ends its watches.
    if (type === 'MODIFIED' && previous && equalJson(servedFacts(entry.object), servedFacts(previous.object))) return;
    serve(entry.name, isServed ? entry.object : undefined);
  });

  let isControlling = false;
  return {
    kinds: [definitionKind(context)],
    async bootstrap() {
      if (!isControlling) runDefinitionController(context);
      isControlling = true;
    },
  };
}

function servedFacts({ metadata, status }: CustomResourceDefinition): unknown {
  return [metadata.uid, metadata.generation, status.acceptedNames, isConditionTrue(status.conditions, 'Established')];
}
