import { join } from 'node:path';
import * as z from 'zod';
import { StoredFile, type StoredFormat } from '../../system/stored-file.ts';
import type { HookType } from '../hooks.ts';

const GUARD_HOOKS = ['tool_call', 'user_bash'] as const;

const preferenceSchema = z.object({
  dir: z.string(),
  disabled: z.boolean(),
  /** The fail-closed hooks that it had when it last worked. */
  guardHooks: z.array(z.enum(GUARD_HOOKS)),
  /** The user has been told that its manifest is gone. */
  missed: z.boolean().optional(),
});

export type Preference = z.infer<typeof preferenceSchema>;

const FORMAT: StoredFormat<Preference[]> = { version: 1, schema: z.array(preferenceSchema), empty: () => [] };

/** What Berth remembers of each extension folder. It is kept apart so that the folder never changes. */
export class Preferences {
  private readonly file: StoredFile<Preference[]>;

  constructor(home: string, reportDamage: (message: string) => void) {
    this.file = new StoredFile(join(home, 'state', 'extensions.json'), FORMAT, reportDamage);
  }

  async read(): Promise<(dir: string) => Preference> {
    const all = await this.file.read();
    return (dir) => preferenceFor(all, dir);
  }

  all(): Promise<Preference[]> {
    return this.file.read();
  }

  setMissed(dir: string, missed: boolean): Promise<void> {
    return this.change(dir, { missed });
  }

  setDisabled(dir: string, disabled: boolean): Promise<void> {
    return this.change(dir, { disabled });
  }

  async rememberGuardHooks(dir: string, hooks: readonly HookType[]): Promise<void> {
    const guardHooks = GUARD_HOOKS.filter((hook) => hooks.includes(hook));
    const remembered = preferenceFor(await this.file.read(), dir).guardHooks;
    if (guardHooks.join() !== remembered.join()) await this.change(dir, { guardHooks });
  }

  private async change(dir: string, change: Partial<Preference>): Promise<void> {
    await this.file.update((all) => [
      ...all.filter((preference) => preference.dir !== dir),
      { ...preferenceFor(all, dir), ...change },
    ]);
  }
}

function preferenceFor(all: readonly Preference[], dir: string): Preference {
  return all.find((preference) => preference.dir === dir) ?? { dir, disabled: false, guardHooks: [] };
}
