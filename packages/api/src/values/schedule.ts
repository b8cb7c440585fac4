import { parseDuration } from './time.ts';

/** The first scheduled moment after a given one. Infinity if there is none, as on 30 February. */
export type Schedule = (after: number) => number;

/** Throws if the expression or the time zone is not understood. With no zone, the process's own applies. */
export async function parseSchedule(text: string, timeZone: string | undefined): Promise<Schedule> {
  const [, inlineZone, expression = ''] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(text.trim()) ?? [];
  if (expression.startsWith('@every ')) {
    // Jobs are named by their minute, so no schedule can be finer than that.
    const seconds = Math.floor(parseDuration(expression.slice('@every '.length).trim()) / 1000);
    const period = Math.max(60, seconds) * 1000;
    return (after) => (Math.floor(after / period) + 1) * period;
  }
  const { Cron } = await import('croner');
  const options = { timezone: timeZone ?? inlineZone, mode: '5-part', sloppyRanges: true } as const;
  const cron = new Cron(expression.replaceAll('?', '*').replace('@midnight', '@daily'), options);
  const schedule: Schedule = (after) => cron.nextRun(new Date(after))?.getTime() ?? Infinity;
  // An unknown time zone is only noticed on first use.
  schedule(Date.now());
  return schedule;
}
