import assert from 'node:assert/strict';
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Agent } from './agents.ts';
import type { Guards } from './guards.ts';
import { type Reply, startModel } from './model.ts';
import { scratch } from './scratch.ts';

export interface Request {
  body: Buffer;
  /** Counted from 0. */
  turn: number;
  /** Since the agent was started. */
  elapsedMs: number;
  agent: ChildProcess;
}

/** Has `agent` answer one prompt in `cwd`, and throws unless it reports the model's last words. */
export async function runAgent(
  agent: Agent,
  cwd: string,
  script: (request: Request) => Reply | Promise<Reply>,
): Promise<void> {
  let turn = 0;
  const model = await startModel((body) =>
    script({ body, turn: turn++, elapsedMs: performance.now() - started, agent: child }),
  );
  const { command, args, env } = agent.launch(model.url);
  const started = performance.now();
  const child = spawn(command, args, {
    cwd,
    env: { HOME: agent.home, PATH: process.env.PATH, ...env },
    stdio: ['ignore', 'pipe', 'pipe', agent.ipc ? 'ipc' : 'ignore'],
  }) as ChildProcessWithoutNullStreams;
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  model.close();
  assert.ok(
    child.exitCode === 0 && stdout.includes('Done.'),
    `${agent.name} failed:\n${stdout}${stderr.slice(-2000)}`,
  );
}

export interface Reading {
  firstRequestMs: number;
  turnMs: number;
  peakMiB: number;
}

/** The job: in each turn the agent reads another file, whose random first line the next request must hold. */
export async function readFiles(agent: Agent, turns: number, guards?: Guards): Promise<Reading> {
  const marks = Array.from({ length: turns }, () => randomUUID());
  const cwd = scratch(
    Object.fromEntries(marks.map((mark, n) => [`${n}.txt`, `${mark}\n${'A line of text.\n'.repeat(10)}`])),
  );
  const arrivals: number[] = [];
  let peakMiB = NaN;
  await runAgent(agent, cwd, ({ body, turn, elapsedMs, agent: { pid } }) => {
    arrivals.push(elapsedMs);
    assert.ok(body.lastIndexOf(marks[turn - 1] ?? '') >= 0, `${agent.name} did not read file ${turn - 1}.`);
    if (turn < turns) return { calls: [agent.readCall(join(cwd, `${turn}.txt`))] };
    assert.ok(body.includes(marks[0] ?? ''), `${agent.name} dropped part of the history.`);
    peakMiB = memoryMiB(pid, 'VmHWM');
    return {};
  });
  assert.equal(arrivals.length, turns + 1);
  guards?.assertAsked(turns);
  const [firstRequestMs = NaN] = arrivals;
  return { firstRequestMs, turnMs: ((arrivals.at(-1) ?? NaN) - firstRequestMs) / turns, peakMiB };
}

/** A process's peak or present resident memory, as Linux counts it. */
export function memoryMiB(pid: number | undefined, field: 'VmHWM' | 'VmRSS'): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
}
