import type { User } from '@coracle/api/access';

/** Who a credential proves its holder to be, or why it proves nothing. The reason is never sent to the client. */
export type Authentication = { readonly user: User } | { readonly user?: undefined; readonly refusal: string };
