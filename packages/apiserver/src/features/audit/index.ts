import { messageOf, parseJson, stringifyJson } from '@coracle/api';
import { type FlagValues, flag, flagTypes, optionalFlag } from '@coracle/component';
import type { ServerContext } from '../../core/request/context.ts';
import type { Extension } from '../../core/request/interfaces.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import { parsedFile } from '../../core/settings/parsed-file.ts';
import { parseSettings } from '../../core/settings/settings.ts';
import { auditEvent } from './event.ts';
import { LogFile } from './log-file.ts';
import { type AuditRule, type AuditStage, findRule, readPolicy } from './policy.ts';

export const auditFlags = {
  auditPolicyFile: optionalFlag(
    parsedFile((text) => text),
    'an audit.k8s.io/v1 Policy that says what to log',
  ),
  auditLogPath: optionalFlag(flagTypes.path, 'where the audit log goes; - is standard output'),
  auditLogMaxsize: flag(flagTypes.integer, '100', 'the megabytes at which the audit log is rotated; 0 never rotates'),
  auditLogMaxbackup: flag(flagTypes.integer, '5', 'how many rotated audit logs to keep'),
};
export type AuditFlags = FlagValues<typeof auditFlags>;

export async function createAudit({ flags, log }: ServerContext<AuditFlags>): Promise<Extension> {
  const { auditPolicyFile: policy, auditLogPath: path } = flags;
  if (policy === undefined && path === undefined) return {};
  if (policy === undefined || path === undefined)
    throw new Error('--audit-policy-file and --audit-log-path need each other');
  const rules = await parsePolicy(policy);
  const output = openOutput(path, flags, (err) => log.error({ err, path }, 'audit events were lost'));
  let pending: string[] = [];

  // One write for each turn of the event loop, which also bounds what waits in memory.
  function flush(): void {
    const lines = pending;
    pending = [];
    try {
      if (lines.length > 0) output.append(lines.join(''));
    } catch (error) {
      log.error({ err: error, path, events: lines.length }, 'audit events were lost');
    }
  }

  async function record(request: ApiRequest, stage: AuditStage): Promise<void> {
    // The sender decides, so that impersonating an unaudited user hides nothing.
    const rule = findRule(rules, request.impersonator ?? request.user, request.attributes);
    if (!rule || rule.level === 'None' || rule.omitStages.includes(stage)) return;
    try {
      const sent = rule.level !== 'Metadata' && request.body !== undefined ? await bodyAsSent(request) : undefined;
      if (pending.push(`${stringifyJson(auditEvent(request, rule, stage, sent))}\n`) === 1) setImmediate(flush);
    } catch (error) {
      log.error({ err: error, auditID: request.id }, 'an audit event was lost');
    }
  }

  return {
    received: (request) => void record(request, 'RequestReceived'),
    streaming: (request) => void record(request, 'ResponseStarted'),
    finished: (request) => void record(request, 'ResponseComplete'),
    async close() {
      flush();
      output.close();
    },
  };
}

async function parsePolicy(text: string): Promise<AuditRule[]> {
  try {
    return readPolicy(await parseSettings(text));
  } catch (error) {
    throw new Error(`--audit-policy-file: ${messageOf(error)}`);
  }
}

function openOutput(
  path: string,
  flags: AuditFlags,
  onFailure: (error: Error) => void,
): Pick<LogFile, 'append' | 'close'> {
  if (path === '-') {
    process.stdout.on('error', onFailure);
    return { append: (lines) => process.stdout.write(lines), close() {} };
  }
  try {
    return new LogFile(path, { maxBytes: flags.auditLogMaxsize * 1024 * 1024, backups: flags.auditLogMaxbackup });
  } catch (error) {
    throw new Error(`--audit-log-path: ${messageOf(error)}`);
  }
}

/** Later stages change the decoded body in place, so JSON is read again from its bytes. */
async function bodyAsSent(request: ApiRequest): Promise<unknown> {
  try {
    return parseJson((await request.readBody()).toString());
  } catch {
    return request.body;
  }
}
