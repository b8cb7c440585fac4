// Who may import whom. `npm run lint` enforces this file, for type imports too.

export interface Layer {
  /** The other packages that it may import. */
  imports: readonly string[];
  /**
   * Its folders under `src`, each of which may import only itself and those before it. A file is listed where its
   * place is not its folder's, and `./` is the rest of `src` itself. Tests and fixtures may import any of them.
   */
  order: readonly string[];
}

export type Layers = Readonly<Record<string, Layer>>;

/** Words that are separated by spaces or line breaks. */
const list = (words: string) => words.trim().split(/\s+/);

export const layers: Layers = {
  api: {
    imports: [],
    order: list('json/ yaml/ values/ access/ schema/ objects/ selectors/ rules/ reports/ ./'),
  },
  schema: {
    imports: list('api'),
    order: list(`
      shape/ decode/ encode/ patch/ apply/
      descriptions/format.ts descriptions/recurring.ts descriptions/core/ descriptions/ openapi/
      ./
    `),
  },
  cel: {
    imports: list('api'),
    order: list('limits/ patterns/ values/ syntax/ functions/ standard/ kubernetes/ compiler/ schema/ ./'),
  },
  kinds: {
    imports: list('api schema'),
    order: list('validation/ kind/ storage/ pod/ service/ core/ workloads/ access/ ./'),
  },
  client: {
    imports: list('api'),
    order: list('log.ts waiting.ts activity.ts config/ http/ rest/ informers/ controllers/ ./'),
  },
  component: {
    imports: list('api client'),
    order: list('./'),
  },
  apiserver: {
    imports: list('api schema cel kinds client component'),
    order: list(`
      core/settings/ core/storage/format/ core/storage/etcd/ core/storage/cache/ core/storage/ core/request/ core/jobs/
      core/read/ core/write/ core/watch/ core/rest/
      core/authorization/roles/ core/authorization/ core/authentication/ core/http/ core/
      features/health/ features/fairness/ features/audit/ features/relay/
      features/admission/chain/ features/admission/matching/ features/admission/policies/ features/admission/webhooks/
      features/admission/pod-security/ features/admission/plugins/ features/admission/ features/built-in/
      features/custom-resources/schema/ features/custom-resources/definition/ features/custom-resources/
      features/journal/ features/aggregation/ features/discovery/ features/openapi/
      features/bootstrap/ features/batches/ features/testing/
      ./
    `),
  },
  'controller-manager': {
    imports: list('api client component'),
    order: list(`
      framework/
      workloads/pods/ workloads/replicas/ workloads/deployment/ workloads/statefulset/ workloads/daemonset/
      workloads/job/ workloads/cronjob/ workloads/autoscaler/ workloads/disruption/
      endpoints/ network-policies/ volumes/ certificates/ ingress/ namespaces/ nodes/ garbage/
      ./
    `),
  },
  scheduler: {
    imports: list('api client component'),
    order: list('cluster/ plugins/ decide/ fair-line.ts queue.ts observe.ts act/ ./'),
  },
  nodeagent: {
    imports: list('api client component'),
    order: list(`
      model/ system/
      spec/ volumes/ images/ probes/ node/
      network/service-lister.ts network/saved-services.ts
      network/cni.ts network/kernel.ts network/nftables.ts network/routes.ts
      network/services/ network/host-ports/ network/policies/ network/dns/ network/
      pods/context.ts pods/decide/ pods/act/ pods/ pods/eviction/
      agent.ts flags.ts
      real/files/ real/stats/ real/server/ real/containerd/ real/host/ real/ simulated/
      ./
    `),
  },
  journey: {
    imports: list('api client'),
    order: list(
      'subject.ts diagnosis.ts observe/ diagnose/ trace/ why.ts survey.ts reach/ ui/ ui/server/ ui/browser/ ./',
    ),
  },
  cluster: {
    imports: list('api client component'),
    order: list(`
      system/
      parts/folder/ parts/credentials/ parts/firewalls/ parts/network/ parts/supervisor/ parts/
      parts/images/ parts/nodes/ parts/publish/
      down/ up/etcd-data/ up/ manage/images/ manage/ snapshot/file.ts snapshot/volumes/ snapshot/ join/ inspect/ envtest/ testing/
      crashtest/faults/ crashtest/state/ crashtest/proxy/ crashtest/operator/ crashtest/run/ crashtest/
      ./
    `),
  },
  cli: {
    imports: list('api client component cluster journey'),
    order: list(
      'terminal.ts progress.ts load-images.ts packaged-file.ts options.ts up-values.ts log-line.ts machine-ports.ts explain/ types/ file/ dump/ commands/ ./',
    ),
  },
};
