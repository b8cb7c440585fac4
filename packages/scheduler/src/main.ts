import { flag, flagTypes, leaderFlags, limitInlining, runClientComponent, whileLeading } from '@coracle/component';
import { runScheduler } from './scheduler.ts';

const flags = {
  ...leaderFlags,
  schedulerName: flag(flagTypes.text, 'default-scheduler', 'place only the pods that have this spec.schedulerName'),
};

/** `compiledCodeSaved` comes from bin/coracle.js. */
export function main(args: string[], compiledCodeSaved?: Promise<void>): Promise<void> {
  void compiledCodeSaved?.then(limitInlining);
  return runClientComponent(
    {
      name: 'scheduler',
      description: 'Chooses a node for each pod.',
      flags,
      requestsAtOnce: 128,
      batchWrites: true,
      sharesPodSpecs: true,
      run(component) {
        const name = component.flags.schedulerName;
        // A second scheduler must not compete with the default one for its Lease.
        const lease = name === 'default-scheduler' ? 'kube-scheduler' : name;
        return whileLeading(component, lease, (environment) => runScheduler(environment, name, component.markReady));
      },
    },
    args,
  );
}
