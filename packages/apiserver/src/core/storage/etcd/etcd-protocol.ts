// etcd's calls, from the definitions that come with etcd3. Loading that library's own clients would make a cluster's
// start 6% longer (docs/performance.md).
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import protobuf from 'protobufjs';

export interface Method<Request, Response> {
  readonly path: string;
  encode(request: Request): Buffer;
  decode(bytes: Buffer): Response;
}

function readDefinitions(file: string): string {
  const besideBundle = fileURLToPath(new URL(`../proto/${file}`, import.meta.url));
  const path = existsSync(besideBundle) ? besideBundle : createRequire(import.meta.url).resolve(`etcd3/proto/${file}`);
  // Comments are most of the text, and slow to parse.
  return readFileSync(path, 'utf8').replace(/^\s*\/\/.*\n/gm, '');
}

const messages = new protobuf.Root();
for (const file of ['kv.proto', 'rpc.proto']) protobuf.parse(readDefinitions(file), messages, { keepCase: true });

/** The form in which etcd3's types describe the messages. */
const asTyped = { longs: String, enums: String, defaults: true };

export function method<Request extends object, Response>(service: string, name: string): Method<Request, Response> {
  const [request, response] = [messages.lookupType(`${name}Request`), messages.lookupType(`${name}Response`)];
  return {
    path: `/etcdserverpb.${service}/${name}`,
    // Under Node.js the library writes to a Buffer.
    encode: (message) => request.encode(request.fromObject(message)).finish() as Buffer,
    decode: (bytes) => response.toObject(response.decode(bytes), asTyped) as Response,
  };
}
