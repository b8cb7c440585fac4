import { type Environment, EventRecorder, runController, untilAborted } from '@coracle/client';
import { flag, limitInlining, runClientComponent, whileLeading } from '@coracle/component';
import { type ControllerDescriptor, controllerSelection } from './controllers.ts';
import type { Context } from './framework/context.ts';
import { checkSettings, flags, type Settings } from './framework/flags.ts';
import { isNamespaceTerminating } from './framework/reconciling.ts';

/** `compiledCodeSaved` comes from bin/coracle.js. */
export function main(args: string[], compiledCodeSaved?: Promise<void>): Promise<void> {
  void compiledCodeSaved?.then(limitInlining);
  const controllers = flag(
    controllerSelection,
    '*',
    'which to run: * for all, NAME to add one, -NAME to leave one out',
  );
  return runClientComponent(
    {
      name: 'controller-manager',
      description: 'Runs the built-in controllers, which work until what was asked for is true.',
      flags: { controllers, ...flags },
      requestsAtOnce: 128,
      batchWrites: true,
      sharesPodSpecs: true,
      async run(component) {
        checkSettings(component.flags);
        await whileLeading(component, 'kube-controller-manager', async (environment) => {
          const running = startControllers(environment, component.flags, component.flags.controllers);
          await environment.informers.synced();
          component.markReady();
          await Promise.all([...running, untilAborted(environment.signal)]);
        });
      },
    },
    args,
  );
}

export function startControllers(
  environment: Environment,
  settings: Settings,
  descriptors: ControllerDescriptor[],
): Promise<void>[] {
  const made = new Map<unknown, unknown>();
  return descriptors.flatMap(({ name, parts, source }) => {
    const context: Context = {
      ...environment,
      settings,
      events: new EventRecorder(environment, { component: source }),
      shared<T>(make: (context: Context) => T) {
        if (!made.has(make)) made.set(make, make(context));
        // The function that is the key made the value.
        return made.get(make) as T;
      },
    };
    return parts
      .flatMap((make) => make(context) ?? [])
      .map((part) =>
        runController(environment, {
          ...part,
          name,
          // Whatever wanted to create something there is about to be deleted itself.
          reconcile: (key, turn) =>
            part
              .reconcile(key, turn)
              .catch((error) => (isNamespaceTerminating(error) ? undefined : Promise.reject(error))),
        }),
      );
  });
}
