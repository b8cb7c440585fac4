// An aggregated API server with one computed kind: `kubectl get greetings` greets whoever asks.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';

const { PORT = '8443', TLS_DIR = '/tls', TRUST_DIR = '/trust' } = process.env;
const apiVersion = 'greetings.example.com/v1';

const discovery = {
  kind: 'APIResourceList',
  apiVersion: 'v1',
  groupVersion: apiVersion,
  resources: [
    { name: 'greetings', singularName: 'greeting', kind: 'Greeting', namespaced: false, verbs: ['get', 'list'] },
  ],
};

// The API server merges this into the cluster's OpenAPI v2.
const openApi = {
  swagger: '2.0',
  definitions: {
    'com.example.greetings.v1.Greeting': {
      description: 'Greets whoever reads it.',
      type: 'object',
      properties: {
        apiVersion: { type: 'string' },
        kind: { type: 'string' },
        metadata: { type: 'object' },
        text: { description: "A greeting with the reader's name.", type: 'string' },
        groups: { description: "The reader's groups.", type: 'array', items: { type: 'string' } },
      },
      'x-kubernetes-group-version-kind': [{ group: 'greetings.example.com', version: 'v1', kind: 'Greeting' }],
    },
  },
};

function greeting(name, { headersDistinct: headers }) {
  const [user] = headers['x-remote-user'] ?? [];
  return {
    apiVersion,
    kind: 'Greeting',
    metadata: { name },
    text: `Hello, ${user}`,
    groups: headers['x-remote-group'],
  };
}

function answer(request) {
  const [path] = request.url.split('?');
  const collection = `/apis/${apiVersion}/greetings`;
  if (request.method !== 'GET') return undefined;
  if (path === `/apis/${apiVersion}`) return discovery;
  if (path === '/openapi/v2') return openApi;
  if (path === collection) return { apiVersion, kind: 'GreetingList', metadata: {}, items: [greeting('you', request)] };
  if (path === `${collection}/you`) return greeting('you', request);
  return undefined;
}

// Only the API server holds a certificate from this authority. It has authenticated and authorized the user,
// so the X-Remote headers can be believed, and every other client is turned away.
const tls = {
  cert: readFileSync(`${TLS_DIR}/tls.crt`),
  key: readFileSync(`${TLS_DIR}/tls.key`),
  ca: readFileSync(`${TRUST_DIR}/requestheader-client-ca-file`),
  requestCert: true,
  rejectUnauthorized: true,
};

const server = createServer(tls, (request, response) => {
  const body = answer(request);
  response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' });
  response.end(
    JSON.stringify(body ?? { apiVersion: 'v1', kind: 'Status', status: 'Failure', reason: 'NotFound', code: 404 }),
  );
});
server.listen(Number(PORT), () => console.log(`listening on ${server.address().port}`));
