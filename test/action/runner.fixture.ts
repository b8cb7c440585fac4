// Plays the part of GitHub's runner for action.yml, as one bash script that can run here or in the guest.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installationRoot, shellWord } from '@coracle/cluster';
import { load } from 'js-yaml';

interface Step {
  name: string;
  shell: string;
  run: string;
  env?: Record<string, string>;
}

export const action = load(readFileSync(join(installationRoot(), 'action.yml'), 'utf8')) as {
  inputs: Record<string, object>;
  runs: { steps: Step[] };
};

function evaluate(expression: string, inputs: Record<string, string>): string {
  const name = /^\$\{\{ inputs\.(\w+) \}\}$/.exec(expression)?.[1];
  if (!name || !action.inputs[name]) throw new Error(`Cannot evaluate ${expression}`);
  return inputs[name] ?? '';
}

/** Leaves the shell with the PATH and the variables of a later step, and the action's outputs in `$GITHUB_OUTPUT`. */
export function actionScript(actionPath: string, inputs: Record<string, string>): string {
  const steps = action.runs.steps.map(({ run, env = {} }) => {
    const variables = Object.entries(env).map(([name, value]) => shellWord(`${name}=${evaluate(value, inputs)}`));
    return `env ${variables.join(' ')} bash --noprofile --norc -eo pipefail -c ${shellWord(run)} </dev/null
      while read -r folder; do PATH=$folder:$PATH; done <"$GITHUB_PATH"
      while read -r variable; do export "$variable"; done <"$GITHUB_ENV"`;
  });
  return `set -eo pipefail
    export GITHUB_ACTION_PATH=${shellWord(actionPath)} RUNNER_TEMP=$(mktemp -d)
    for file in GITHUB_PATH GITHUB_ENV GITHUB_OUTPUT; do export "$file=$RUNNER_TEMP/$file"; : >"$RUNNER_TEMP/$file"; done
    ${steps.join('\n')}`;
}
