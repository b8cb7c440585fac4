import { identities } from '../parts/credentials/identities.ts';
import { requireConfig } from '../parts/folder/config.ts';
import type { DataFolder } from '../parts/folder/data-folder.ts';
import { LocalCluster } from '../parts/local-cluster.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { checkData } from '../up/preflight.ts';

/** A kubeconfig for a user, valid for a year. As in Kubernetes, a user is only a name in a certificate. */
export async function userKubeconfig(
  folder: DataFolder,
  name: string,
  groups: readonly string[] = [],
): Promise<string> {
  for (const text of [name, ...groups]) {
    if (!/^\P{Cc}{1,253}$/u.test(text)) {
      throw new ClusterError(
        `${JSON.stringify(text)} cannot name a user or a group. Use 1 to 253 printable characters.`,
      );
    }
  }
  const cluster = new LocalCluster(folder, requireConfig(folder));
  checkData(folder, cluster.config);
  return cluster.renderForPerson(
    await cluster.kubeconfigFor(name, await cluster.pki.issue(identities.user(name, groups))),
  );
}
