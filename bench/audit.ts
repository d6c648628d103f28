// What the audit record adds to the cheapest real call: a `read` of a small file, with no guard.
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AuditLog } from '../src/core/audit/log.ts';
import { KnownSecrets } from '../src/core/audit/secrets.ts';
import { ExtensionHost } from '../src/core/extensions/host.ts';
import { builtinTools } from '../src/core/tools/builtin/index.ts';
import { ToolCatalog } from '../src/core/tools/catalog.ts';
import { Gate, type GateOptions } from '../src/core/tools/gate.ts';

const CALLS = 3000;

const cwd = await realpath(await mkdtemp(join(tmpdir(), 'berth-bench-')));
const berthHome = join(cwd, 'home');
await writeFile(join(cwd, 'a.txt'), 'alpha\n');
const modelKeys = Array.from({ length: 50 }, (_, index) => `dummy-key-${index}`);
const { hide } = new KnownSecrets({}, () => ({ modelKeys, definitions: [], servers: [] }));
const tools = builtinTools({ ripgrep: 'rg', shellEnv: () => ({}) });
const host = ExtensionHost.empty();

const options: GateOptions = {
  workspace: { cwd, folders: [cwd] },
  catalog: new ToolCatalog(() => tools),
  hooks: () => host,
  permissions: () => ({ allow: [], deny: [] }),
  saveRules: () => Promise.resolve(),
  berthHome,
  resultsFolder: berthHome,
  log: () => undefined,
};
const audit = new AuditLog(berthHome, { hide, warn: console.error }).write;
const runs = [options, { ...options, audit }].map((each) => ({ gate: new Gate(each), ms: [] as number[] }));

const how = {
  caller: { name: 'agent', readOnly: true, grants: new Set<string>() },
  signal: new AbortController().signal,
};
for (let call = 0; call < CALLS; call++) {
  for (const { gate, ms } of runs) {
    const began = performance.now();
    const { status, content } = await gate.call({ id: 'c', tool: 'read', arguments: { path: 'a.txt' } }, how);
    ms.push(performance.now() - began);
    if (status !== 'ok') throw new Error(content);
  }
}
await rm(cwd, { recursive: true });

const [bare = 0, recorded = 0] = runs.map(({ ms }) => ms.toSorted((a, b) => a - b)[CALLS / 2]);
console.log(
  `median call: ${bare.toFixed(3)} ms bare, ${recorded.toFixed(3)} ms recorded (${(recorded / bare).toFixed(2)}×)`,
);
