// Runs inside a real extension host, in a scratch HOME, with an empty folder open.
import { checks as activation } from './activation.ts';
import { checks as documents } from './documents.ts';
import { checks as kv } from './kv.ts';

export async function run(): Promise<void> {
  const failures = [];
  for (const [name, check] of Object.entries({ ...activation, ...documents, ...kv })) {
    try {
      await check();
      console.log(`  ✓ ${name}`);
    } catch (error) {
      console.log(`  ✗ ${name}\n${error instanceof Error ? error.stack : String(error)}`);
      failures.push(name);
    }
  }
  if (failures.length > 0) throw new Error(`Failed: ${failures.join('; ')}`);
}
