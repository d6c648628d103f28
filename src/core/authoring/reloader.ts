import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { DiscoveredExtension } from '../extensions/discovery.ts';
import { MANIFEST_FILE } from '../extensions/manifest.ts';
import type { ExtensionRoster } from '../extensions/roster/roster.ts';
import { safeErrorText } from '../system/errors.ts';
import { isInside, resolved } from '../system/files.ts';
import { SerialQueue } from '../system/queue.ts';

export interface Reload {
  name: string;
  /** Why it did not start. */
  failure?: string;
}

const SCRIPT = /\.([cm]?[jt]s|py|sh|bash|rb|pl|php|lua|jar)$/i;

/** A program that changes this soon after each reload, this many times in a row, is rewriting itself. */
const ECHO = { withinMs: 3000, times: 2 };

interface Seen {
  programs: string[];
  stamp: string;
  changedAt: number;
  echoes: number;
}

/**
 * Restarts the extensions whose code has been edited. The disk does not say who wrote a file, and an extension
 * may write anything in its folder. So an edit is a save that the editor reports, or a change to the very
 * program that the manifest runs, as a compiler or another editor makes.
 */
export class Reloader {
  private readonly saves: string[] = [];
  private readonly seen = new Map<string, Seen>();
  private readonly rounds = new SerialQueue();

  constructor(private readonly roster: ExtensionRoster) {}

  /** The files to watch. */
  get programs(): string[] {
    return [...this.seen.values()].flatMap(({ programs }) => programs);
  }

  saved(path: string): void {
    this.saves.push(path);
  }

  /** Whether an extension has come into use since the last `catchUp`, which has yet to note its program. */
  get isBehind(): boolean {
    return this.roster.runnable().some(({ dir }) => !this.seen.has(dir));
  }

  /** To be called after the roster has been refreshed, which takes in changes to manifests and approvals. */
  catchUp(): Promise<Reload[]> {
    return this.rounds.run(async () => {
      const saves = await Promise.all(this.saves.splice(0).map(resolved));
      const extensions = this.roster.runnable();
      for (const known of this.seen.keys())
        if (!extensions.some(({ dir }) => dir === known)) this.seen.delete(known);
      return (await Promise.all(extensions.map((extension) => this.follow(extension, saves)))).flat();
    });
  }

  private async follow(extension: DiscoveredExtension, saves: string[]): Promise<Reload[]> {
    const last = this.seen.get(extension.dir);
    const seen = { changedAt: -Infinity, echoes: 0, ...last, ...(await programsOf(extension)) };
    this.seen.set(extension.dir, seen);

    const dir = await resolved(extension.dir);
    const wasSaved = saves.some((file) => isInside(dir, file) && file !== join(dir, MANIFEST_FILE));
    const wasRewritten = last?.programs.join() === seen.programs.join() && last.stamp !== seen.stamp;
    if (!wasSaved && !wasRewritten) return [];

    const isEcho = !wasSaved && performance.now() - seen.changedAt < ECHO.withinMs;
    seen.echoes = isEcho ? seen.echoes + 1 : 0;
    const reloads = seen.echoes > ECHO.times ? [] : await this.reload(extension.name);
    seen.changedAt = performance.now();
    return reloads;
  }

  /** One that has not been needed yet stays that way. */
  private async reload(name: string): Promise<Reload[]> {
    const { host } = this.roster;
    const isInUse = (): boolean => host.statuses().some((status) => status.name === name);
    if (!isInUse()) return [];
    return host.reload(name).then(
      // The edit may turn out to need approval.
      () => (isInUse() ? [{ name }] : []),
      (error: unknown) => [{ name, failure: safeErrorText(error) }],
    );
  }
}

async function programsOf({ dir, manifest }: DiscoveredExtension): Promise<Pick<Seen, 'programs' | 'stamp'>> {
  const { command, args } = manifest.run;
  const script = args.find((word) => SCRIPT.test(word));
  const programs = [command, ...(script ? [script] : [])]
    .map((word) => resolve(dir, word))
    .filter((path) => isInside(dir, path));
  const stats = await Promise.all(programs.map((path) => stat(path).catch(() => undefined)));
  return { programs, stamp: stats.map((file) => file?.isFile() && `${file.size} ${file.mtimeMs}`).join() };
}
