/** What a node agent answers at `/usage`, and the API server turns into `metrics.k8s.io`. */
export interface NodeUsage {
  timestamp: string;
  /** The time over which CPU use was averaged. */
  windowSeconds: number;
  pods: PodUsage[];
}

export interface PodUsage {
  namespace: string;
  name: string;
  containers: { name: string; nanocores: number; memoryBytes: number }[];
}
