import { setImmediate as nextTurn } from 'node:timers/promises';
import { ApiError, messageOf } from '@coracle/api';
import { Client, createEnvironment, type Environment, type Log } from '@coracle/client';
import { vi } from 'vitest';
import { controllerSelection } from '../../../packages/controller-manager/src/controllers.ts';
import { startControllers } from '../../../packages/controller-manager/src/main.ts';
import { runScheduler } from '../../../packages/scheduler/src/scheduler.ts';
import { MemoryApiServer } from './api-server.ts';
import { changeObjects } from './commands.ts';
import { Aliases, describeChange, isAboutNode } from './describe.ts';
import { formatStep, parseTranscript, type Step } from './format.ts';
import { ScriptedNode } from './node.ts';

const START = Date.parse('2026-01-01T00:00:00Z');
/** Nothing here does I/O, so after this many turns of the event loop without a request, only a timer can cause one. */
const QUIET_TURNS = 10;
const MAX_REQUESTS = 10_000;

/** Plays a transcript's steps, and gives the transcript with the output that they had this time. */
export async function replay(text: string): Promise<string> {
  vi.useFakeTimers({ now: START, toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] });
  // At 1, the jitter takes nothing off a back-off.
  vi.spyOn(Math, 'random').mockReturnValue(1);
  // The scheduler limits a decision's processor time.
  vi.spyOn(process, 'cpuUsage').mockReturnValue({ user: 0, system: 0 });
  const player = new Player();
  try {
    const steps: string[] = [];
    for (const step of parseTranscript(text)) steps.push(formatStep(step, await player.play(step)));
    return `${steps.join('\n\n')}\n`;
  } finally {
    await player.stop();
    vi.restoreAllMocks();
    vi.useRealTimers();
  }
}

class Player {
  readonly #server = new MemoryApiServer();
  readonly #aliases = new Aliases();
  readonly #user = Client.fromConnection({ servers: ['http://user.invalid'] }, { quiet: true });
  readonly #component = Client.fromConnection({ servers: ['http://component.invalid'] }, { quiet: true });
  readonly #node = new ScriptedNode((line) => this.#print(line));
  #running = new AbortController();
  #output: string[] = [];
  /** Events are written in the background, in no order that matters, so they are shown after the other writes. */
  #events: string[] = [];
  #printedAt = START;
  #requests = 0;
  #described = 0;
  #lastRequest: Promise<unknown> = Promise.resolve();

  constructor() {
    const player = this;
    vi.spyOn(Client.prototype, 'stream').mockImplementation(async (...watch) => this.#server.watch(...watch));
    vi.spyOn(Client.prototype, 'request').mockImplementation(function (this: Client, ...request) {
      const isShown = this.connection !== player.#user.connection;
      const answer = player.#lastRequest.then(() => player.#answer(request, isShown));
      // One at a time, so that each change is put down to its own request.
      player.#lastRequest = answer.catch(() => {});
      return answer;
    });
  }

  async play(step: Step): Promise<string[]> {
    const { command, words } = step;
    [this.#output, this.#printedAt] = [[], Date.now()];
    if (command === 'start') this.#start(words);
    else if (command === 'stop') await this.stop();
    else if (command === 'wait') await this.#wait(Number.parseFloat(words[0] ?? '') * 1000);
    else if (command === 'lag' || command === 'catch-up') this.#server.lag(words);
    else if (command === 'refuse') this.#server.refusals.set(words[0] ?? '', step.input);
    else if (command === 'allow') this.#server.refusals.clear();
    else if (command === 'container') await this.#node.exit(words[0] ?? '', Number(words[2]));
    else if (command === 'probes') this.#node.probesPass = words[0] === 'pass';
    else if (command) {
      const fullWords = words.map((word) => this.#aliases.lengthen(word));
      await changeObjects(this.#user, 'default', { ...step, words: fullWords }).catch((cause) => {
        throw new Error(`${command} ${words.join(' ')}: ${messageOf(cause)}\n${this.#output.join('\n')}`, { cause });
      });
    }
    await this.#settle();
    return this.#output;
  }

  async stop(): Promise<void> {
    this.#running.abort();
    this.#running = new AbortController();
    // Events are named after the moment of their recording, which a component must not share with its successor.
    await this.#wait(1000);
  }

  #start(components: string[]): void {
    const problem = (fields: { error?: unknown; err?: unknown }, message: string) =>
      this.#print(`log ${message}: ${fields.error ?? fields.err}`);
    const log: Log = { debug() {}, info() {}, warn: problem, error: problem };
    const environment: Environment = createEnvironment(this.#component, { signal: this.#running.signal, log });
    for (const name of components) {
      if (name === 'scheduler') void runScheduler(environment, 'default-scheduler', () => {});
      else if (name === 'agent') void this.#node.startAgent(environment);
      // The workload controllers read no flag.
      else startControllers(environment, {} as never, controllerSelection.parse(name));
    }
  }

  async #answer([method, path, options]: Parameters<Client['request']>, isShown: boolean): Promise<unknown> {
    if (++this.#requests > MAX_REQUESTS) return new Promise(() => {});
    try {
      return await this.#server.request(method, path, options);
    } catch (error) {
      const isWrite = method !== 'GET' && !path.endsWith('/placements');
      if (isShown && isWrite) this.#print(`refused ${error instanceof ApiError ? error.code : ''} ${messageOf(error)}`);
      throw error;
    } finally {
      for (const change of this.#server.changes.slice(this.#described)) {
        this.#described++;
        if (change.after) this.#aliases.learn(change.after);
        if (!isShown || isAboutNode(change)) continue;
        if (change.after?.kind !== 'Event') this.#print(describeChange(change));
        else if (!change.before) this.#events.push(describeChange(change));
      }
    }
  }

  #print(line: string): void {
    const clock = (moment: number) => `${(moment - START) / 1000}s`;
    if (Date.now() !== this.#printedAt) this.#output.push(`at ${clock(Date.now())}:`);
    this.#printedAt = Date.now();
    this.#output.push(this.#aliases.shorten(line).replace(/\d{4}-[\d-]+T[\d:]+Z/g, (time) => clock(Date.parse(time))));
  }

  async #wait(milliseconds: number): Promise<void> {
    if (!(milliseconds > 0)) throw new Error('wait needs a time, such as 10s');
    const end = Date.now() + milliseconds;
    setTimeout(() => {}, milliseconds);
    while (Date.now() < end) {
      vi.advanceTimersToNextTimer();
      await this.#settle();
    }
  }

  async #settle(): Promise<void> {
    for (let quiet = 0; quiet < QUIET_TURNS; ) {
      const before = this.#requests;
      vi.advanceTimersByTime(0);
      await nextTurn();
      quiet = this.#requests === before ? quiet + 1 : 0;
    }
    for (const event of this.#events.splice(0)) this.#print(event);
    if (this.#requests > MAX_REQUESTS)
      throw new Error(`it never comes to rest:\n${this.#output.slice(-10).join('\n')}`);
  }
}
