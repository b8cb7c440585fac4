// Requests whose paths are sound, or a step or two away from it.
import fc from 'fast-check';

const soundPaths = [
  'api/v1/namespaces',
  'api/v1/namespaces/mine',
  'api/v1/namespaces/other',
  'api/v1/namespaces/mine/status',
  'api/v1/namespaces/other/finalize',
  'api/v1/namespaces/mine/configmaps',
  'api/v1/namespaces/mine/configmaps/a',
  'api/v1/namespaces/other/configmaps/a',
  'api/v1/namespaces/mine/services/a/status',
  'api/v1/namespaces/mine/services/a/proxy',
  'api/v1/configmaps',
  'api/v1/nodes',
  'api/v1/nodes/a',
  'api/v1/nodes/a/status',
  'apis/apps/v1',
  'apis/apps/v1/namespaces/mine/deployments/a',
  'apis/apps/v1/namespaces/mine/deployments/a/scale',
  'apis/apps/v1/namespaces/other/deployments/a/status',
  'apis/example.com/v1/namespaces/mine/widgets/a',
  'apis/example.com/v1/namespaces/other/widgets/a/status',
  'apis/example.com/v1/gadgets/a',
].map((path) => path.split('/'));

const strays = ['', '.', '..', '%2e%2e', '%2F', '%', 'a', 'mine', 'other', 'namespaces', 'status', 'watch'];

type Change = (segments: string[]) => string[];

const afterVersion = (segments: string[], ...added: string[]) =>
  segments.toSpliced(segments[0] === 'api' ? 2 : 3, 0, ...added);
const escapeFirst = (segment = '') => segment.replace(/^\w/, (letter) => `%${letter.charCodeAt(0).toString(16)}`);

function somewhere(change: (segments: string[], at: number, stray: string) => string[]): fc.Arbitrary<Change> {
  return fc.tuple(fc.nat(99), fc.constantFrom(...strays)).map(
    ([place, stray]) =>
      (segments) =>
        change(segments, place % segments.length, stray),
  );
}

const change = fc.oneof(
  fc.constant<Change>((segments) => afterVersion(segments, 'watch')),
  fc.constant<Change>((segments) => afterVersion(segments, 'namespaces', 'mine')),
  somewhere((segments, _, stray) => [...segments, stray]),
  somewhere((segments, at, stray) => segments.toSpliced(at, 0, stray)),
  somewhere((segments, at, stray) => segments.with(at, stray)),
  somewhere((segments, at) => segments.toSpliced(at, 1)),
  somewhere((segments, at) => segments.with(at, escapeFirst(segments[at]))),
  somewhere((segments, at) => segments.toSpliced(at, 2, segments.slice(at, at + 2).join('%2F'))),
);

export const requests = fc.record({
  method: fc.constantFrom('GET', 'GET', 'GET', 'PATCH', 'DELETE'),
  path: fc
    .tuple(fc.constantFrom(...soundPaths), fc.array(change, { maxLength: 2 }))
    .map(([sound, changes]) => `/${changes.reduce((segments, each) => each(segments), sound).join('/')}`),
  query: fc.constantFrom('', '', '', '&watch=1', '&fieldSelector=metadata.name%3Dother'),
});
