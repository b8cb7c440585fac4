import { type CertificateSigningRequest, CertificateSigningRequests, findCondition, timestamp } from '@coracle/api';
import { column, humanDuration, NONE, table } from '../kind/columns.ts';
import type { PartSubresource, WriteContext } from '../kind/kind.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { type Field, validating } from '../validation/field.ts';
import { type Format, pathSegment } from '../validation/formats.ts';
import { parseCertificate, pemBlocksIn } from '../validation/pem.ts';
import { checkAgainstSchema } from '../validation/schema.ts';
import { signatureFaults } from './request-signature.ts';

type Request = CertificateSigningRequest;

const VERDICTS = ['Approved', 'Denied'];
const finalConditions = [...VERDICTS, 'Failed'];

/** Asking, approving and signing are three writes to three paths, so that RBAC can give them to different people. */
export const signingRequestKind = builtIn(CertificateSigningRequests, {
  prepareCreate: recordRequester,
  prepareUpdate(request, old) {
    request.spec = old.spec;
  },
  validateName: pathSegment,
  validate: validating(checkSpec),
  columns: table<Request>().concat(
    column('SignerName', ({ spec }) => spec.signerName),
    column('Requestor', ({ spec }) => spec.username ?? ''),
    column('RequestedDuration', ({ spec }) =>
      spec.expirationSeconds ? humanDuration(spec.expirationSeconds * 1000) : NONE,
    ),
    column('Condition', ({ status: { conditions, certificate } }) => {
      const verdict = ['Denied', 'Approved'].find((type) => findCondition(conditions, type)) ?? 'Pending';
      return [verdict, findCondition(conditions, 'Failed')?.type, certificate && 'Issued'].filter(Boolean).join(',');
    }),
  ),
  fields: selectable({ 'spec.signerName': ({ spec }) => spec.signerName }),
  subresources: {
    approval: part(['spec', 'status.certificate'], (request, old) => {
      request.spec = old.spec;
      request.status.certificate = old.status.certificate;
    }),
    status: part(['spec', 'status.conditions'], ({ status }, old) => {
      const isVerdict = ({ type }: { type: string }) => VERDICTS.includes(type);
      const others = (status.conditions ?? []).filter((condition) => !isVerdict(condition));
      status.conditions = [...(old.status.conditions ?? []).filter(isVerdict), ...others];
    }),
  },
});

/** Approvers trust these fields, so they come from authentication and never from the body. */
function recordRequester({ spec }: Request, { request }: WriteContext): void {
  const { username, uid, groups = [], extra = {} } = request?.user ?? {};
  Object.assign(spec, { username, uid, groups, extra });
}

const signedRequest: Format = (base64) => {
  const [block] = pemBlocksIn(base64);
  return block?.label === 'CERTIFICATE REQUEST'
    ? signatureFaults(block.bytes)
    : ['PEM block type must be CERTIFICATE REQUEST'];
};

const certificates: Format = (base64) => {
  const blocks = [...pemBlocksIn(base64)];
  const stranger = blocks.find(({ label }) => label !== 'CERTIFICATE');
  if (stranger) return [`only CERTIFICATE PEM blocks are allowed, found "${stranger.label}"`];
  if (blocks.length === 0) return ['must contain at least one CERTIFICATE PEM block'];
  return blocks.every(({ bytes }) => parseCertificate(bytes)) ? [] : ['x509: malformed certificate'];
};

function checkSpec(request: Field<Request>): void {
  const spec = request.at('spec');
  checkAgainstSchema(spec, 'io.k8s.api.certificates.v1.CertificateSigningRequestSpec');
  spec.at('request').mustBe(signedRequest);
  const usages = new Set<string>();
  for (const usage of spec.at('usages').required().items()) usage.uniqueIn(usages);
  spec
    .at('signerName')
    .is((name) =>
      /^[^/]+\.[^/]+\/[^/]+$/.test(name.slice(0, 571))
        ? []
        : ["must be a fully qualified domain and path of the form 'example.com/signer-name'"],
    );
  spec
    .at('expirationSeconds')
    .is((seconds) => (seconds < 600 ? ['may not specify a duration less than 600 seconds (10 minutes)'] : []));
}

function part(unowned: string[], restrict: (request: Request, old: Request) => void): PartSubresource<Request> {
  return {
    type: 'part',
    unowned,
    prepare(request, old) {
      restrict(request, old);
      const since = new Map(old.status.conditions?.map(({ type, lastTransitionTime }) => [type, lastTransitionTime]));
      for (const condition of request.status.conditions ?? []) {
        condition.lastUpdateTime ??= timestamp();
        condition.lastTransitionTime ??= since.get(condition.type) ?? timestamp();
      }
    },
    validate: validating<Request, Request>(checkStatus),
  };
}

function checkStatus(request: Field<Request>, { status: old }: Request): void {
  const conditions = request.at('status').at('conditions');
  const types = new Set<string>();
  for (const condition of conditions.items()) {
    const type = condition.at('type').required().uniqueIn(types).value ?? '';
    condition
      .at('status')
      .required()
      .oneOf(finalConditions.includes(type) ? ['True'] : ['False', 'True', 'Unknown']);
  }
  if (VERDICTS.every((type) => types.has(type)))
    conditions.holding('Denied').invalid('Approved and Denied conditions are mutually exclusive');
  for (const type of finalConditions) {
    if (findCondition(old.conditions, type) && !types.has(type))
      conditions.forbidden(`updates may not remove a condition of type "${type}"`);
  }
  const certificate = request.at('status').at('certificate').is(certificates);
  if (old.certificate && certificate.value !== old.certificate)
    certificate.forbidden('updates may not modify existing certificate content');
}
