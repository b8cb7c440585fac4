// The ConfigMaps and Secrets from which a pod's variables, files and pull secrets come.

export type SourceKind = 'ConfigMap' | 'Secret';

export interface SourceData {
  /** What may become an environment variable. */
  text: Map<string, Buffer>;
  /** That, and a ConfigMap's binaryData. */
  all: Map<string, Buffer>;
}

/** Reads the ConfigMaps and Secrets of one pod. */
export interface SourceReader {
  /** One that does not exist is an error, unless it is optional. */
  read(kind: SourceKind, reference: { name?: string; optional?: boolean }): Promise<SourceData | undefined>;
}
