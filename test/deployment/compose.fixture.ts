import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import { tool } from '../support/index.ts';

export const docker = tool('docker');

/** The project of docker-compose.yml under a name, port and network of its own, brought up by testcontainers. */
export class ComposeCluster {
  project = `coracle-test-${randomBytes(4).toString('hex')}`;
  port = randomInt(20_000, 30_000);
  out = mkdtempSync(join(tmpdir(), 'coracle-compose-'));
  env = {
    CORACLE_IMAGE: `coracle:${this.project}`,
    CORACLE_PORT: `${this.port}`,
    CORACLE_NETWORK: `10.213.${randomInt(1, 255)}`,
    CORACLE_OUT: this.out,
  };
  compose = tool('docker', ['compose', '--project-name', this.project], this.env);
  kubectl = tool('kubectl', [], { KUBECONFIG: join(this.out, 'kubeconfig'), KUBECACHEDIR: join(this.out, 'cache') });

  async up() {
    const { DockerComposeEnvironment, Wait } = await import('testcontainers');
    this.environment = await new DockerComposeEnvironment(installationRoot(), 'docker-compose.yml')
      .withProjectName(this.project)
      .withEnvironment(this.env)
      .withDefaultWaitStrategy(Wait.forHealthCheck())
      .withWaitStrategy('credentials-1', Wait.forOneShotStartup())
      .withStartupTimeout(180_000)
      .up();
    this.relay ??= await this.#startRelay();
  }

  /** As `docker compose down`: the volumes stay. */
  down() {
    return this.environment.down({ removeVolumes: false, timeout: 10_000 });
  }

  /** Publishes ports as docs/compose.md says, and returns what Docker has opened. */
  async publish(...ports) {
    const override = join(this.out, 'override.yml');
    writeFileSync(
      override,
      `services: { publisher: { scale: 1, ports: &ports ${JSON.stringify(ports)}, command: *ports } }`,
    );
    const files = ['--file', join(installationRoot(), 'docker-compose.yml'), '--file', override];
    await this.compose([...files, 'up', '--wait', '--no-deps', 'publisher']);
    return docker(`port ${this.project}-publisher-1`);
  }

  /** Runs a script in the network of the engine's machine. */
  onMachine(script) {
    return docker(['exec', `${this.project}-relay`, 'sh', '-c', script]);
  }

  container(service) {
    return this.environment.getContainer(`${service}-1`);
  }

  /**
   * Tests run in a network namespace of their own, where the engine's published port does not exist. This makes
   * the same port here lead to the engine's loopback, so that the kubeconfig is used as it was written.
   */
  async #startRelay() {
    const name = `${this.project}-relay`;
    await docker(`run --detach --init --network=host --name=${name} ${this.env.CORACLE_IMAGE} sleep infinity`);
    const server = createServer((socket) => {
      const child = docker.start(`exec --interactive ${name} busybox nc 127.0.0.1 ${this.port}`);
      child.stdin.on('error', () => socket.destroy());
      socket.on('error', () => socket.destroy()).on('close', () => child.kill());
      socket.pipe(child.stdin);
      child.stdout.pipe(socket);
    });
    await once(server.listen(this.port, '127.0.0.1'), 'listening');
    return server;
  }

  async remove() {
    this.relay?.close();
    await docker.attempt(`rm --force ${this.project}-relay`);
    await this.compose('down --volumes --timeout=1');
    await docker.attempt(`rmi ${this.env.CORACLE_IMAGE}`);
    rmSync(this.out, { recursive: true });
  }
}
