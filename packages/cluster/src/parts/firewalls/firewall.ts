/** Traffic that a cluster needs. Whatever is left out may be anything. */
export interface Opening {
  hook: 'input' | 'forward' | 'output';
  /** Network devices. */
  in?: string;
  out?: string;
  /** Addresses or ranges. */
  from?: string;
  to?: string;
  port?: { protocol: 'tcp' | 'udp'; number: number };
  /** Only what belongs to a connection that was let through the other way. */
  repliesOnly?: boolean;
  /** It may go anywhere beyond the machine. */
  leaves?: boolean;
}

/** A firewall that confines the machine's own traffic, as a VPN's kill switch does, is left to confine the pods' too. */
export function allowedBy(openings: readonly Opening[], isOutputClosed: boolean): Opening[] {
  return openings.filter(({ leaves }) => !(leaves && isOutputClosed));
}

/** One of the programs by which people filter their machine's traffic. Each of its rules is marked with `owner`. */
export interface Firewall {
  name: string;
  /**
   * Replaces the owner's earlier openings. Resolves to false, having added nothing, if this one is not in the way.
   * `iptablesRules` are the lines of `iptables -S`.
   */
  open(owner: string, openings: readonly Opening[], iptablesRules: readonly string[]): Promise<boolean>;
  close(owner: string): Promise<void>;
}

/** The words of a rule: each option that has a value, followed by that value. */
export function words(options: Record<string, string | number | false | undefined>): string[] {
  return Object.entries(options).flatMap(([option, value]) => (value ? [option, String(value)] : []));
}

/** The opening as the conditions of an nftables rule. */
export function nftMatch({ port, repliesOnly, ...opening }: Opening): string {
  return [
    ...words({ iifname: opening.in, oifname: opening.out, 'ip saddr': opening.from, 'ip daddr': opening.to }),
    ...(port ? [`${port.protocol} dport ${port.number}`] : []),
    ...(repliesOnly ? ['ct state established,related'] : []),
  ].join(' ');
}
