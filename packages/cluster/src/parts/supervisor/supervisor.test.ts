import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { installationRoot } from '../../system/installation.ts';
import { identify, inspectProcess } from '../../system/processes.ts';
import { DataFolder } from '../folder/data-folder.ts';
import { launch, launchAll, untilReady } from './component.ts';
import { lastLogLines, logFile } from './logs.ts';
import { findProcess, stopProcess, supervise } from './supervisor.ts';

const patience = { timeout: 20_000 };
const sleeper = { name: 'sleeper/1', command: ['sleep', '60'] };

function newFolder(): DataFolder {
  const folder = new DataFolder(mkdtempSync(join(tmpdir(), 'coracle supervisor ')));
  onTestFinished(async () => {
    await stopProcess(folder, sleeper.name);
    rmSync(folder.root, { recursive: true });
  });
  return folder;
}

function runningPid(folder: DataFolder, otherThan?: number): Promise<number> {
  return vi.waitUntil(() => {
    const pid = findProcess(folder, sleeper.name)?.pid;
    return pid !== otherThan && pid;
  }, patience);
}

test('a killed process is started again, and a stopped one is not', async () => {
  const folder = newFolder();
  await supervise(folder, sleeper);
  const first = await runningPid(folder);
  process.kill(first, 'SIGKILL');
  const second = await runningPid(folder, first);
  await stopProcess(folder, sleeper.name);
  expect(inspectProcess(second)).toBeUndefined();
  expect(findProcess(folder, sleeper.name)).toBeUndefined();
});

test('a start fails if a process exits, but not for the first exit of one that was running already', async () => {
  const folder = newFolder();
  const component = { ...sleeper, prepare: async () => {}, isReady: async () => true };
  const exitAndWait = async () => {
    const pid = await runningPid(folder);
    process.kill(pid, 'SIGKILL');
    await runningPid(folder, pid);
    await untilReady(folder, [component], new AbortController().signal);
  };
  await launch(folder, component);
  await expect(exitAndWait()).rejects.toThrow('exited with code 137 while starting');
  await launch(folder, component);
  await exitAndWait();
  await expect(exitAndWait()).rejects.toThrow('exited with code 137 while starting');
});

test('a process that loads early waits for its credentials, is kept by the next start, and restarts alone', async () => {
  const folder = newFolder();
  const keyFile = folder.path('own.key');
  const script = `
    const { awaitStartLine } = await import(${JSON.stringify(join(installationRoot(), 'bin/start-line.js'))});
    console.log('loaded');
    awaitStartLine();
    console.log(fs.readFileSync(process.argv[1], 'utf8'), process.env.CORACLE_RESTARTED ?? 'no');
    setInterval(() => {}, 1000);`;
  const logs = (...lines: string[]) =>
    vi.waitFor(() => expect(lastLogLines(folder, sleeper.name, 9)).toEqual(lines), patience);
  const component = {
    name: sleeper.name,
    command: [process.execPath, '--input-type=module', '--eval', `import fs from 'node:fs'; ${script}`, keyFile],
    hasStartLine: true,
    loadsEarly: true,
    prepare: async () => void (existsSync(keyFile) || (await logs('loaded').then(() => writeFileSync(keyFile, 'key')))),
    isReady: async () => true,
  };
  await launchAll(folder, [component]);
  await logs('loaded', 'key no');
  const first = await runningPid(folder);
  await launchAll(folder, [component]);
  expect(await runningPid(folder)).toBe(first);
  process.kill(first, 'SIGKILL');
  await logs('loaded', 'key no', 'loaded', 'key yes');
});

test('a process is replaced only when its command changes', async () => {
  const folder = newFolder();
  await supervise(folder, sleeper);
  const first = await runningPid(folder);
  await supervise(folder, sleeper);
  expect(await runningPid(folder)).toBe(first);
  await supervise(folder, { ...sleeper, command: ['sleep', '61'] });
  expect(inspectProcess(first)).toBeUndefined();
});

test('a process that has lost its supervisor is still stopped', async () => {
  const folder = newFolder();
  await supervise(folder, sleeper);
  const pid = await runningPid(folder);
  process.kill(Number(findProcess(folder, sleeper.name)?.supervisorPid), 'SIGKILL');
  await stopProcess(folder, sleeper.name);
  expect(inspectProcess(pid)).toBeUndefined();
});

test('a stranger that was given a recorded pid is left alone', async () => {
  const folder = newFolder();
  await supervise(folder, sleeper);
  await stopProcess(folder, sleeper.name);
  const stranger = spawn('sleep', ['60'], { detached: true });
  onTestFinished(() => void stranger.kill());
  const pid = Number(stranger.pid);
  const record = folder.path('run', 'processes', encodeURIComponent(sleeper.name));
  writeFileSync(
    `${record}.json`,
    JSON.stringify({ supervisor: { ...identify(pid), startTime: '1' }, launch: sleeper }),
  );
  writeFileSync(`${record}.pid`, String(pid));
  await stopProcess(folder, sleeper.name);
  expect(inspectProcess(pid)).toBeDefined();
});

test('arguments reach the process untouched by the shell', async () => {
  const folder = newFolder();
  const text = `$(echo no) "a  b" '*'`;
  await supervise(folder, { name: sleeper.name, command: ['echo', text] });
  await expect.poll(() => lastLogLines(folder, sleeper.name, 1), patience).toEqual([text]);
});

test('a log is rotated while its process runs, and the process goes on writing to it', async () => {
  const folder = newFolder();
  const log = logFile(folder, sleeper.name);
  const flood = 'yes early | head -c 12000000; echo last; while sleep 0.1; do echo later; done';
  await supervise(folder, { ...sleeper, command: ['sh', '-c', flood] });
  const pid = await runningPid(folder);
  await vi.waitUntil(() => existsSync(`${log}.old`) && statSync(log).size < 1e6, patience);
  await vi.waitUntil(() => lastLogLines(folder, sleeper.name, 1)[0] === 'later', patience);
  expect(statSync(`${log}.old`).size).toBe(10_000_000);
  expect(await runningPid(folder)).toBe(pid);
});

test('a process whose log cannot be made runs without one', async () => {
  const folder = newFolder();
  mkdirSync(logFile(folder, sleeper.name), { recursive: true });
  const sign = join(folder.root, 'started');
  await supervise(folder, { ...sleeper, command: ['touch', sign] });
  await expect.poll(() => existsSync(sign), patience).toBe(true);
});
