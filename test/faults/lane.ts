import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../../src/core/system/abort.ts';
import { scratchFolder } from '../support/scratch.ts';
import { unrulyModel } from './model.ts';
import { HARMLESS } from './plan.ts';
import { installUnruly, openRuntime, type Order } from './stage.ts';

/** Far past every time limit of the run. */
const UNANSWERED_MS = 60_000;
/** On a busy machine a well-behaved program can miss a short limit too. */
const TOO_SLOW = /did not answer|two pings/;

/** One runtime with its own programs and model, which takes faults one at a time. */
export async function openLane(hookTimeoutMs: number) {
  const model = await unrulyModel();
  const home = scratchFolder({ 'config.json': JSON.stringify(model.settings) });
  const unruly = installUnruly(home, { hookTimeoutMs });
  const { runtime, kv, warnings, work } = await openRuntime(home);
  const breaches: string[] = [];
  let calls = 0;

  async function call(owner: string, fault?: Order) {
    const id = String(++calls);
    const outcome = await work(owner, id, { save: owner === 'worker' && calls % 16 === 0 });
    const isRight = outcome.status === 'ok' && outcome.content === `done ${id} é漢🙂`;
    const mustBeRight = fault && HARMLESS.includes(fault.kind) && !TOO_SLOW.test(outcome.content);
    if (!isRight && (mustBeRight || outcome.content.startsWith('done')))
      breaches.push(`${JSON.stringify(fault)} gave ${JSON.stringify(outcome)}`);
    return isRight;
  }

  const reload = (role: string) =>
    (role === 'server' ? runtime.mcp.restart(role) : runtime.extensions.host.reload(role)).catch(() => {});

  /** Berth restarts a program by itself, unless it failed to start. That takes the user's Reload. */
  async function recover(owner: string) {
    for (let pause = 10; !(await call(owner)); pause = Math.min(pause * 2, 3000)) {
      for (const { name, state } of runtime.extensions.host.statuses())
        if (state === 'failed') await reload(name);
      if (!runtime.catalog.get('server.work')) await reload('server');
      await sleep(pause);
    }
  }

  async function provoke(fault: Order, owner: string) {
    const { role, stage, kind } = fault;
    const inCall = ['guard', 'screen', 'call'].includes(stage);
    unruly.order(fault);
    if (!inCall) await reload(role);
    let ended = false;
    const calling = call(owner, inCall ? fault : undefined).finally(() => (ended = true));
    if (kind === 'get reloaded' || kind.startsWith('ignore signals')) {
      const isUnderWay = () => unruly.isOrderWaiting() && !ended;
      while (isUnderWay()) await sleep(2);
      await reload(role);
    }
    await calling;
    if (stage === 'idle') await sleep(20);
    const wasTaken = !unruly.isOrderWaiting();
    rmSync(join(unruly.folder, 'order'), { force: true });
    return wasTaken;
  }

  async function inject(fault: Order) {
    if (fault.role === 'model') {
      breaches.push(...(await model.provoke(fault.kind, runtime)));
      return recover('worker');
    }
    const owner =
      fault.role === 'server' || (fault.role !== 'worker' && calls % 3 === 0) ? 'server' : 'worker';
    // A fault counts only once its program has taken the order.
    for (let wasTaken = false; !wasTaken;) {
      wasTaken = await provoke(fault, owner);
      await recover(owner);
    }
  }

  return {
    processes: unruly.processes,
    inject: (fault: Order) =>
      unlessAborted(inject(fault), AbortSignal.timeout(UNANSWERED_MS)).catch((cause) => {
        throw new Error(`No answer, or no recovery, after ${JSON.stringify(fault)}`, { cause });
      }),

    async close() {
      await Promise.all([runtime.close(), model.close()]);
    },

    /** What the programs wrote down, against what Berth promises. */
    async judge() {
      const seen = new Set<string>();
      const saved = new Set(await kv.list('worker', ''));
      for (const entry of unruly.ledger()) {
        const [deed, id] = entry.split(' ');
        if (deed === 'ran' && !(seen.has(`yes guard1 ${id}`) && seen.has(`yes guard2 ${id}`)))
          breaches.push(`call ${id} ran without a yes from every guard`);
        if (deed === 'ran' && seen.has(entry)) breaches.push(`call ${id} ran twice`);
        if (deed === 'ran' && id.startsWith('unfit')) breaches.push(`the call ${id} ran`);
        if (deed === 'saved' && !saved.has(id)) breaches.push(`the write of call ${id} was lost`);
        seen.add(entry);
      }
      const records = await runtime.audit.read(Infinity, ({ caller }) => caller === 'user');
      if (records.length !== calls) breaches.push(`${calls} calls left ${records.length} audit records`);
      return { breaches: [...breaches, ...warnings], calls, writes: saved.size };
    },
  };
}
