import { readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { messageOf } from '@coracle/api';
import { ClusterError } from '../system/cluster-error.ts';
import { writePrivate } from '../system/files.ts';
import { type Identity, identities, type KeyPair } from './credentials/identities.ts';
import { type KubeconfigContent, renderKubeconfig } from './credentials/kubeconfig.ts';
import { Pki } from './credentials/pki.ts';
import type { ClusterConfig } from './folder/config.ts';
import type { DataFolder } from './folder/data-folder.ts';
import { giveToOwner, isAmongRootsFiles, letOwnerRead } from './folder/owner.ts';
import { type Ranges, rangesOf } from './folder/ranges.ts';
import { type Answer, ask } from './supervisor/probe.ts';

/** A command fails if it gets no answer, so it waits for an API server that is merely busy. */
const ANSWER_TIMEOUT_MS = 30_000;
/** The requests of one command follow each other closely, and a handshake costs several times what one of them does. */
const KEEP_ALIVE_MS = 1000;

/** `scheduler`, or with several replicas `scheduler/1`, `scheduler/2`, … */
export function replicaNames(kind: string, replicas: number): string[] {
  return replicas === 1 ? [kind] : Array.from({ length: replicas }, (_, index) => `${kind}/${index + 1}`);
}

/** A data folder with one version of its configuration, and what follows from the two. */
export class LocalCluster {
  readonly folder: DataFolder;
  readonly config: ClusterConfig;
  readonly ranges: Ranges;
  readonly pki: Pki;
  readonly #contexts = new Map<string, SecureContext>();
  readonly #adminAgent = new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS });

  constructor(folder: DataFolder, config: ClusterConfig) {
    this.folder = folder;
    this.config = config;
    this.ranges = rangesOf(config.addressBlock);
    this.pki = new Pki(folder.path('pki'));
  }

  get hasBridge(): boolean {
    return this.config.nodes.length > 0;
  }

  port(listener: string): number {
    const port = this.config.ports[listener];
    if (port === undefined)
      throw new ClusterError(`cluster.json has no port for ${listener}. This picks one: ${this.folder.command('up')}`);
    return port;
  }

  get apiPorts(): number[] {
    return replicaNames('apiserver', this.config.replicas).map((name) => this.port(name));
  }

  urls(kind: 'apiserver' | 'etcd', host = '127.0.0.1'): string[] {
    return replicaNames(kind, this.config.replicas).map((name) => `https://${host}:${this.port(name)}`);
  }

  async kubeconfigFor(user: string, credentials: KeyPair, host?: string): Promise<KubeconfigContent> {
    const { cert: authorityCert } = await this.pki.authority('ca');
    return { name: 'coracle', servers: this.urls('apiserver', host), authorityCert, user, credentials };
  }

  /** Writes a kubeconfig for the certificate kept as `pairName`. */
  async writeKubeconfig(path: string, pairName: string, identity: Identity, host?: string): Promise<void> {
    const content = await this.kubeconfigFor(identity.user, await this.pki.ensure(pairName, identity), host);
    writePrivate(
      path,
      path === this.folder.kubeconfig ? this.renderForPerson(content) : renderKubeconfig(content, 'json'),
    );
  }

  /** Each entry bears the cluster's name, so that the files of several clusters can stand in one KUBECONFIG. */
  renderForPerson(content: KubeconfigContent): string {
    const { name, contextName } = this.folder;
    return renderKubeconfig(name ? { ...content, name: contextName, user: `${content.user}@${name}` } : content);
  }

  /** Request options that present the certificate kept as `pairName`. */
  async tlsAs(pairName: string, identity: Identity): Promise<RequestOptions & { secureContext: SecureContext }> {
    const secureContext =
      this.#contexts.get(pairName) ?? createSecureContext(await this.#clientFiles(pairName, identity));
    this.#contexts.set(pairName, secureContext);
    return { secureContext };
  }

  /** Request options for an API server. */
  async asAdmin(): Promise<RequestOptions> {
    return { ...(await this.tlsAs('admin', identities.admin)), agent: this.#adminAgent };
  }

  /** The folder's owner gets the pairs that root's commands present, and no authority's key with which to renew them. */
  async #clientFiles(pairName: string, identity: Identity): Promise<KeyPair & { ca: string }> {
    const { certFile, keyFile } = this.pki.files(pairName);
    const authorityFile = this.pki.files(identity.authority).certFile;
    const read = (file: string) => readFileSync(file, 'utf8');
    if (isAmongRootsFiles(this.pki.folder))
      return { ca: read(authorityFile), cert: read(certFile), key: read(keyFile) };

    const { cert: ca } = await this.pki.authority(identity.authority);
    const pair = await this.pki.ensure(pairName, identity);
    letOwnerRead(this.folder, authorityFile, certFile);
    giveToOwner(this.folder, keyFile);
    return { ca, ...pair };
  }

  /** A request as the administrator, to the first API server that answers. A PATCH is a merge patch. */
  async askApi(path: string, method = 'GET', body?: object, timeoutMs = ANSWER_TIMEOUT_MS): Promise<Answer> {
    const tls = await this.asAdmin();
    const headers = body && {
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    let failure: unknown;
    for (const server of this.urls('apiserver')) {
      try {
        const options = { ...tls, method, headers, signal: AbortSignal.timeout(timeoutMs) };
        return await ask(server + path, options, body && JSON.stringify(body));
      } catch (error) {
        failure = error;
      }
    }
    throw new ClusterError(`No API server answers (${messageOf(failure)}). See: ${this.folder.command('status')}`);
  }
}
