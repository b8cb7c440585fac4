import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isListening, pickPort } from '../../packages/cluster/src/system/ports.ts';
import { start, tool } from './commands.ts';
import { imageArchive, type TestImage } from './images.ts';
import { kill } from './upstream.ts';
import { until } from './waiting.ts';

export interface Registry {
  /** On loopback, as `--registry-mirror` takes it. */
  url: string;
  /** Publishes a stand-in image, under its own name unless another is given, such as `library/late:1`. */
  push(image: TestImage, name?: string): Promise<void>;
  stop(): Promise<void>;
}

/** Needs `docker-registry` and `skopeo`. */
export async function startRegistry(): Promise<Registry> {
  const dir = mkdtempSync(join(tmpdir(), 'coracle-registry-'));
  const port = await pickPort();
  const config = {
    version: '0.1',
    http: { addr: `127.0.0.1:${port}` },
    storage: { filesystem: { rootdirectory: dir } },
  };
  writeFileSync(join(dir, 'config.yml'), JSON.stringify(config));
  const server = start('docker-registry', ['serve', join(dir, 'config.yml')]);
  server.stdout.resume();
  server.stderr.resume();
  await until(() => isListening({ host: '127.0.0.1', port }));

  const copy = tool('skopeo', ['--insecure-policy', 'copy', '--dest-tls-verify=false']);
  return {
    url: `http://127.0.0.1:${port}`,
    async push(image, name = `library/${image}`) {
      await copy([`oci-archive:${await imageArchive(image)}`, `docker://127.0.0.1:${port}/${name}`]);
    },
    async stop() {
      await kill(server);
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
