import type { Approvals } from '../trust/approvals.ts';
import type { Review } from '../trust/review.ts';
import { snapshotOfText } from '../trust/snapshot.ts';
import { editJsonc } from './jsonc.ts';
import { configFile, projectScope } from './paths.ts';
import { type Problem, ProblemError } from './problem.ts';
import type { Settings } from './schema.ts';
import { DEFAULT_SETTINGS, mergeSettings, parseSettings } from './settings.ts';
import { summarizeSettings } from './summary.ts';
import { readUserFile } from './user-file.ts';

export interface ProjectConfig {
  folder: string;
  file: string;
  state: 'active' | 'waiting-trust' | 'waiting-approval' | 'invalid';
  /** The part of the file that is in force. */
  settings: Settings;
  problems: Problem[];
  review?: Review;
}

const APPROVAL_ID = 'config';

/** The user's `config.json` with each approved project's laid over it. */
export class Configuration {
  readonly userFile: string;
  settings = DEFAULT_SETTINGS;
  projects: readonly ProjectConfig[] = [];
  /** While the user's file is unusable its deny rules are unknown, so no tool may run. */
  error: Problem | undefined;
  private user = { settings: DEFAULT_SETTINGS, warnings: [] as Problem[] };

  constructor(
    home: string,
    private readonly approvals: Approvals,
    private readonly onEdit: () => Promise<void>,
  ) {
    this.userFile = configFile(home);
  }

  get problems(): Problem[] {
    const own = this.error ? [this.error] : this.user.warnings;
    return [...own, ...this.projects.flatMap((project) => project.problems)];
  }

  async load(folders: readonly string[], trusted: boolean): Promise<void> {
    try {
      this.user = parseSettings(this.userFile, (await readUserFile(this.userFile)) ?? '');
      this.error = undefined;
    } catch (error) {
      this.error = problemOf(error);
    }
    const projects = await Promise.all(folders.map((folder) => this.loadProject(folder, trusted)));
    this.projects = projects.filter((project) => project !== undefined);
    this.settings = this.projects.map(({ settings }) => settings).reduce(mergeSettings, this.user.settings);
  }

  /** Sets one value in the user's file. */
  set(path: string[], value: unknown): Promise<void> {
    return this.edit(path, () => value);
  }

  allow(rules: readonly string[]): Promise<void> {
    return this.edit(['permissions', 'allow'], (current) => {
      const present: unknown[] = Array.isArray(current) ? current : [];
      return [...present, ...rules.filter((rule) => !present.includes(rule))];
    });
  }

  private async edit(path: string[], change: (current: unknown) => unknown): Promise<void> {
    await editJsonc(this.userFile, path, change);
    await this.onEdit();
  }

  private async loadProject(folder: string, trusted: boolean): Promise<ProjectConfig | undefined> {
    const file = configFile(projectScope(folder));
    const held = async (state: ProjectConfig['state'], problems: Problem[]): Promise<ProjectConfig> => {
      if (!trusted) return { folder, file, state: 'waiting-trust', settings: DEFAULT_SETTINGS, problems: [] };
      return { folder, file, state, settings: await this.lastApprovedDenials(folder, file), problems };
    };
    try {
      const text = await readUserFile(file);
      if (text === undefined) return undefined;
      if (!trusted) return await held('waiting-trust', []);

      const { settings, warnings } = parseSettings(file, text);
      const subject = { id: APPROVAL_ID, folder, snapshot: snapshotOfText('config.json', text) };
      const verdict = await this.approvals.check(subject);
      if (verdict.approved) return { folder, file, state: 'active', settings, problems: warnings };

      const review = {
        subject,
        changes: verdict.changes,
        title: 'Project settings',
        file,
        summary: summarizeSettings(settings),
      };
      return { ...(await held('waiting-approval', warnings)), review };
    } catch (error) {
      return held('invalid', [problemOf(error)]);
    }
  }

  /** Editing an approved file must not be a way to switch its deny rules or its sandbox off. */
  private async lastApprovedDenials(folder: string, file: string): Promise<Settings> {
    const text = (await this.approvals.lastApproved(folder, APPROVAL_ID))?.get('config.json')?.text;
    const { permissions, sandbox } = parseSettings(file, text ?? '').settings;
    return { ...DEFAULT_SETTINGS, permissions: { allow: [], deny: permissions.deny }, sandbox };
  }
}

function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  throw error;
}
