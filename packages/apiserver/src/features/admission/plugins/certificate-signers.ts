import { type CertificateSigningRequest, equalJson } from '@coracle/api';
import { attributesOf } from '@coracle/api/access';
import type { Authorizer } from '../../../core/request/interfaces.ts';
import { type Plugin, refuse, type Write } from '../chain/plugin.ts';

const GROUP = 'certificates.k8s.io';

/** Approving or signing a request takes that verb on its signer, or on `DOMAIN/*`. */
export function certificateSigners(authorizer: Authorizer): Plugin<Write<CertificateSigningRequest>> {
  return {
    name: 'CertificateSigners',
    targets: ['approval', 'status'].map((part) => `UPDATE certificatesigningrequests.${GROUP}/${part}`),
    validate(admission) {
      const { object, oldObject, subresource, request } = admission;
      if (subresource === 'status' && equalJson(object.status, oldObject?.status)) return;
      const verb = subresource === 'approval' ? 'approve' : 'sign';
      const { signerName } = (oldObject ?? object).spec;
      const mayUse = (name: string) =>
        authorizer.decide(request.user, attributesOf({ verb, group: GROUP, resource: 'signers', name })).allowed;
      if (mayUse(signerName) || mayUse(`${signerName.split('/')[0]}/*`)) return;
      throw refuse(admission, `user not permitted to ${verb} requests with signerName "${signerName}"`);
    },
  };
}
