// Who a caller is, and how it gets a token or a certificate to prove that.
import type { Descriptions } from './format.ts';
import { conditionOf } from './recurring.ts';

/** The answer of a kind that is only posted, and never stored. */
export const answer = 'The answer, which the server fills in.';

export const authentication: Descriptions = {
  TokenReview: {
    _: 'Asks the API server whom a bearer token belongs to. It is answered at once, and not stored.',
    spec: 'The question.',
    status: answer,
  },
  TokenReviewSpec: {
    _: 'A token to check.',
    token: 'The token as the client sent it, without the word Bearer.',
    audiences: 'The token must be meant for at least one of these. By default, for the API server.',
  },
  TokenReviewStatus: {
    _: 'What became of checking a token.',
    authenticated: 'Whether the token is valid.',
    user: 'Whom it belongs to.',
    audiences: 'Which of the audiences that you named it is meant for.',
    error: 'Why it was not accepted.',
  },
  SelfSubjectReview: {
    _: 'Asks the API server who it takes you for, as `kubectl auth whoami` does. It is not stored.',
    status: answer,
  },
  SelfSubjectReviewStatus: { _: 'Who the caller is.', userInfo: 'Your name and groups, after any impersonation.' },
  UserInfo: {
    _: 'An authenticated caller.',
    username: 'The name that RoleBindings match, such as system:serviceaccount:default:web.',
    uid: 'Tells this user from an earlier one of the same name.',
    groups: 'The groups that the user is in. RoleBindings match these too.',
    extra: 'Whatever else authentication found out, such as which pod holds the token.',
  },
  TokenRequest: {
    _: 'Asks for a token of a ServiceAccount, as `kubectl create token` does. Post it to serviceaccounts/NAME/token.',
    spec: 'What sort of token you want.',
    status: answer,
  },
  TokenRequestSpec: {
    _: 'The limits of a token.',
    audiences: 'Who should accept the token. By default, the API server.',
    expirationSeconds: 'How long it should last. Default 3600, and at least 600. The server may choose otherwise.',
    boundObjectRef: 'The token stops working once this object is gone.',
  },
  BoundObjectReference: {
    _: 'The object that a token is tied to.',
    apiVersion: 'Its version, which is v1.',
    kind: 'Pod, Secret or Node.',
    name: 'Its `metadata.name`.',
    uid: 'If given, the object must have this uid.',
  },
  TokenRequestStatus: {
    _: 'A token that was issued.',
    token: 'Send it in the Authorization header, after the word Bearer. The server keeps no copy.',
    expirationTimestamp: 'When it stops working.',
  },
};

export const certificates: Descriptions = {
  CertificateSigningRequest: {
    _: 'Asks for an X.509 certificate. Somebody approves it, as with `kubectl certificate approve`, and then a signer issues it.',
    spec: 'What is asked for, and by whom. It cannot be changed.',
    status: 'Whether it was approved, and the certificate once there is one.',
  },
  CertificateSigningRequestSpec: {
    _: 'A request for a certificate.',
    request: 'The PKCS #10 request, as PEM in base64.',
    signerName: 'Who is to sign it, such as kubernetes.io/kube-apiserver-client for logging in to the cluster.',
    usages: 'What the certificate may be used for, such as "client auth". Each signer allows only some.',
    expirationSeconds: 'How long it should last, at least 600. The signer may choose otherwise.',
    username: 'Who asked. The server fills it in.',
    uid: 'The uid of whoever asked. The server fills it in.',
    groups: 'The groups of whoever asked. The server fills them in.',
    extra: 'What else authentication knew of whoever asked. The server fills it in.',
  },
  CertificateSigningRequestStatus: {
    _: 'What became of a request for a certificate.',
    conditions: 'The decision on it. Approved and Denied rule each other out, and neither can be taken back.',
    certificate: 'The certificate and then any intermediates, as PEM in base64. Once set, it cannot be changed.',
  },
  CertificateSigningRequestCondition: {
    ...conditionOf('a request for a certificate', 'Approved, Denied, or Failed if the signer could not issue it.'),
    lastUpdateTime: 'When it was last written.',
  },
};
