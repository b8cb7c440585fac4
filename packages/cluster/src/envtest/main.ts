// The `kube-apiserver` that envtest starts. It waits for /healthz, and in the end sends SIGTERM to this one process.
import { KUBERNETES_VERSION, messageOf } from '@coracle/api';
import { helpText } from './known-flags.ts';
import { planStart } from './plan.ts';
import { servingCertificate } from './serving-certificate.ts';

type HealthChecks = Record<string, () => Promise<boolean>>;

async function prepare(args: string[]): Promise<{ flags: Record<string, string>; checks: HealthChecks }> {
  const plan = planStart(args);
  const server = { ...plan.server, ...(await servingCertificate(plan)) };
  if (!plan.controllers) return { flags: server, checks: {} };
  const { startCompanions } = await import('./companions.ts');
  const { serverFlags, isReady } = await startCompanions({ ...plan, server }, plan.controllers);
  return { flags: { ...server, ...serverFlags }, checks: { controllers: isReady } };
}

/** `runApiServer` comes from bin/kube-apiserver.js, since the server is a bundle of its own. */
export async function main(
  args: string[],
  _compiledCodeSaved: Promise<void>,
  runApiServer: (args: string[], checks: HealthChecks) => Promise<void>,
): Promise<void> {
  if (args.includes('--help') || args.includes('-h')) return console.log(helpText());
  if (args.includes('--version')) return console.log(`Kubernetes ${KUBERNETES_VERSION}`);
  const { flags, checks } = await prepare(args).catch((error) => {
    console.error(`error: ${messageOf(error)}`);
    return process.exit(2);
  });
  await runApiServer(
    Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    checks,
  );
}
