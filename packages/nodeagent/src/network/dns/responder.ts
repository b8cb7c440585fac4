import dns, { type Answer, type Packet, type Question } from 'dns-packet';
import type { ServiceLister } from '../service-lister.ts';
import { lookUp, lookUpMachine, startOfAuthority } from './zone.ts';

export type Transport = 'udp' | 'tcp';

/** Resolves to the reply, or to nothing where a message deserves none. */
export type Responder = (message: Buffer, transport: Transport) => Promise<Buffer | undefined>;

const CODES = { ok: 0, malformed: 1, failed: 2, noSuchName: 3, notImplemented: 4 };
const OPCODE_BITS = 0x7800;
const MAX_ALIAS_CHAIN = 8;
const MAX_DATAGRAM_BYTES = 1232;
/** A name has 255 bytes at most. Names can point to each other, so decoding takes time by the square of the size. */
const MAX_QUERY_BYTES = 2048;

type Reply = Pick<Packet, 'answers' | 'authorities' | 'additionals'> & { code: number };

/** Answers for the cluster's names, and hands the rest to `forward`. */
export function createResponder(
  domain: string,
  lister: ServiceLister,
  forward: Responder,
  machineAddress?: string,
): Responder {
  async function answer(question: Question, aliases = 0): Promise<Reply | undefined> {
    const lookup = lookUpMachine(question.name, machineAddress) ?? lookUp(question.name, domain, lister);
    if (lookup.found === 'elsewhere') return undefined;
    const authorities = [startOfAuthority(domain)];
    if (lookup.found === 'nothing') return { code: CODES.noSuchName, authorities };

    const [first] = lookup.records;
    if (first?.type === 'CNAME' && question.type !== 'CNAME') {
      if (aliases === MAX_ALIAS_CHAIN) return { code: CODES.failed };
      const next = { ...question, name: first.data };
      const rest = (await answer(next, aliases + 1)) ?? (await askElsewhere(next));
      return { code: rest.code, answers: [first, ...(rest.answers ?? [])] };
    }
    const answers = shuffled(lookup.records.filter((record) => record.type === question.type));
    if (answers.length === 0) return { code: CODES.ok, authorities };
    return { code: CODES.ok, answers, additionals: question.type === 'SRV' ? lookup.additionals : [] };
  }

  /** For an alias's target. If nobody knows it, the alias alone is still worth giving. */
  async function askElsewhere(question: Question): Promise<Reply> {
    const id = Math.floor(Math.random() * 65_536);
    const reply = await forward(
      dns.encode({ type: 'query', id, flags: dns.RECURSION_DESIRED, questions: [question] }),
      'udp',
    );
    return { code: CODES.ok, answers: reply && tryDecode(reply)?.answers };
  }

  return async (message, transport) => {
    const query = message.length <= MAX_QUERY_BYTES ? tryDecode(message) : undefined;
    if (query?.type !== 'query') return undefined;
    const [question, ...others] = query.questions ?? [];
    if ((query.flags ?? 0) & OPCODE_BITS) return encodeReply(query, { code: CODES.notImplemented }, transport);
    if (!question || others.length > 0) return encodeReply(query, { code: CODES.malformed }, transport);

    const reply = await answer(question);
    if (reply) return encodeReply(query, reply, transport);
    return (await forward(message, transport)) ?? encodeReply(query, { code: CODES.failed }, transport);
  };
}

function tryDecode(message: Buffer): Packet | undefined {
  try {
    return dns.decode(message);
  } catch {
    return undefined;
  }
}

/** A reply that does not fit loses its additionals, then answers, and is marked so that the client asks over TCP. */
function encodeReply(
  query: Packet,
  { code, answers = [], authorities, additionals }: Reply,
  transport: Transport,
): Buffer {
  const offered = query.additionals?.find((record) => record.type === 'OPT')?.udpPayloadSize ?? 512;
  const room = transport === 'tcp' ? 65_535 : Math.min(Math.max(offered, 512), MAX_DATAGRAM_BYTES);
  const flags =
    ((query.flags ?? 0) & dns.RECURSION_DESIRED) | dns.RECURSION_AVAILABLE | dns.AUTHORITATIVE_ANSWER | code;
  const whole: Packet = {
    type: 'response',
    id: query.id,
    flags,
    questions: query.questions?.slice(0, 1),
    answers,
    authorities,
  };

  let packet: Packet = { ...whole, additionals };
  for (let kept = answers.length; kept >= 0 && dns.encodingLength(packet) > room; kept = Math.ceil(kept * 0.9) - 1) {
    packet =
      kept === answers.length
        ? whole
        : { ...whole, flags: flags | dns.TRUNCATED_RESPONSE, answers: answers.slice(0, kept) };
  }
  return dns.encode(packet);
}

/** Most clients take the first address, so this spreads them over a headless Service's pods. */
function shuffled(records: Answer[]): Answer[] {
  const start = Math.floor(Math.random() * records.length);
  return [...records.slice(start), ...records.slice(0, start)];
}
