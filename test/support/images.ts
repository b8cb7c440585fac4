// Stand-ins for public images, made from this machine's programs so that no test needs a registry.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installationRoot, writePrivate } from '@coracle/cluster';
import { buildArchive, busyboxFiles, type Image, programFiles } from '../../packages/cluster/src/parts/images/build.ts';

export type TestImage = 'busybox:1.36' | 'nginx:1.27';

const path = ['PATH=/usr/sbin:/bin'];

/** `/` answers "Welcome to nginx!", and `/who` answers "HOSTNAME from ADDRESS". */
const nginxConf = `user nobody nogroup;
events {}
http {
  server {
    listen 80;
    root /usr/share/nginx/html;
    location /who { return 200 "$hostname from $remote_addr\\n"; }
  }
}
`;

const recipes: Record<TestImage, () => Promise<Omit<Image, 'name'>>> = {
  'busybox:1.36': async () => ({ files: await busyboxFiles(), settings: { Cmd: ['sh'], Env: path } }),
  'nginx:1.27': async () => ({
    files: [
      ...(await busyboxFiles()),
      ...(await programFiles('nginx', 'usr/sbin/nginx')),
      { path: 'etc/nginx/nginx.conf', content: nginxConf },
      { path: 'usr/share/nginx/html/index.html', content: 'Welcome to nginx!\n' },
      { path: 'var/log/nginx/access.log', linkTo: '/dev/stdout' },
      { path: 'var/log/nginx/error.log', linkTo: '/dev/stderr' },
      { path: 'var/lib/nginx', folderMode: 0o755 },
      { path: 'run', folderMode: 0o755 },
    ],
    settings: { Cmd: ['nginx', '-g', 'daemon off;'], Env: path, StopSignal: 'SIGQUIT' },
  }),
};

/** The path of the image's OCI archive. It is built on first use in each test run. */
export async function imageArchive(image: TestImage): Promise<string> {
  const file = join(installationRoot(), '.cache/test-images', `${image.replace(':', '-')}.tar`);
  if (!existsSync(file))
    writePrivate(file, await buildArchive([{ name: `docker.io/library/${image}`, ...(await recipes[image]()) }]));
  return file;
}
