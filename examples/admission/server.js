// Three admission webhooks in one HTTPS server. docs/admission.md shows how to run and register it.
//
//   node server.js CERTIFICATE KEY [PORT]
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';

const patched = (patch) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: Buffer.from(JSON.stringify(patch)).toString('base64'),
});

const webhooks = {
  '/add-team-label'({ metadata: { labels } }) {
    if (labels?.team) return { allowed: true };
    return patched([{ op: 'add', path: '/metadata/labels', value: { ...labels, team: 'dev' } }]);
  },

  '/require-team-label'({ metadata: { labels } }) {
    if (labels?.team) return { allowed: true };
    return { allowed: false, status: { code: 403, reason: 'Forbidden', message: 'Missing required label: team' } };
  },

  '/inject-sidecar'({ spec: { containers } }) {
    // A webhook may see one object twice, so it checks before it adds.
    if (containers.some(({ name }) => name === 'sidecar')) return { allowed: true };
    const sidecar = { name: 'sidecar', image: 'busybox:1.36', command: ['sleep', '1000000'] };
    return patched([{ op: 'add', path: '/spec/containers/-', value: sidecar }]);
  },
};

const [certificate, key, port = 8443] = process.argv.slice(2);

const server = createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, async (incoming, outgoing) => {
  try {
    const webhook = webhooks[incoming.url.split('?')[0]];
    if (!webhook) return outgoing.writeHead(404).end('no such webhook');
    const { apiVersion, kind, request } = await json(incoming);
    const response = { uid: request.uid, ...webhook(request.object) };
    outgoing.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ apiVersion, kind, response }));
  } catch (error) {
    outgoing.writeHead(400).end(error.message);
  }
});
server.listen(port, '127.0.0.1', () => console.log(`listening on 127.0.0.1:${server.address().port}`));
