import type { Pod } from '@coracle/api';

/** What the agent's port needs to know about the node's pods. */
export interface PodSource {
  find(namespace: string, name: string): Pod | undefined;
  list(): Pod[];
  sandboxId(uid: string): string | undefined;
}

export interface StreamRequest {
  containerId: string;
  tty: boolean;
  stdin: boolean;
  stdout: boolean;
  stderr: boolean;
}

export interface ContainerSample {
  containerId: string;
  /** Since the container started. */
  cpuNanoseconds: number;
  memoryBytes: number;
  /** Milliseconds since the epoch. */
  at: number;
}

/** What it needs from the container runtime. A stream's URL is on the node's loopback and works once. */
export interface StreamRuntime {
  inspect(containerId: string): Promise<{ logPath: string; running: boolean } | undefined>;
  findRunning(podUid: string, name: string): Promise<string | undefined>;
  /** The path of a sandbox's network namespace. */
  networkNamespace(sandboxId: string): Promise<string | undefined>;
  exec(request: StreamRequest & { cmd: string[] }): Promise<string>;
  attach(request: StreamRequest): Promise<string>;
  portForward(request: { podSandboxId: string; port: number[] }): Promise<string>;
  usage(): Promise<ContainerSample[]>;
}

export interface Backend {
  pods: PodSource;
  runtime: StreamRuntime;
  /** A handle on a path of the node, as a hostPath volume would show it. */
  openNodePath(path: string): Promise<number>;
}
