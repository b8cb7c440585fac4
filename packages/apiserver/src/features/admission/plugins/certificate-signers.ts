import { type CertificateSigningRequest, equalJson } from '@coracle/api';
import { attributesOf } from '@coracle/api/access';
import type { Authorizer } from '../../../core/request/interfaces.ts';
import { type Plugin, refuse, type Write } from '../chain/plugin.ts';

const GROUP = 'certificates.k8s.io';

/** Approving or signing a request takes that verb on its signer, or on `DOMAIN/*`. */
export function certificateSigners(authorizer: Authorizer): Plugin[] {
  const requiring = (name: string, verb: string, part: string): Plugin<Write<CertificateSigningRequest>> => ({
    name,
    targets: [`UPDATE certificatesigningrequests.${GROUP}/${part}`],
    validate(admission) {
      const { object, oldObject, request } = admission;
      if (part === 'status' && equalJson(object.status, oldObject?.status)) return;
      const { signerName } = (oldObject ?? object).spec;
      const mayUse = (name: string) =>
        authorizer.decide(request.user, attributesOf({ verb, group: GROUP, resource: 'signers', name })).allowed;
      if (mayUse(signerName) || mayUse(`${signerName.split('/')[0]}/*`)) return;
      throw refuse(admission, `user not permitted to ${verb} requests with signerName "${signerName}"`);
    },
  });
  return [requiring('CertificateApproval', 'approve', 'approval'), requiring('CertificateSigning', 'sign', 'status')];
}
