import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Engine } from './agent/engine.ts';
import type { KeptSession } from './agent/journal.ts';
import { KeyRing } from './agent/models/key-ring.ts';
import { Models } from './agent/models/models.ts';
import type { Secrets } from './agent/secrets.ts';
import { Session, type SessionOptions } from './agent/session.ts';
import { SpendingCap } from './agent/spending-cap.ts';
import { AuditLog } from './audit/log.ts';
import { KnownSecrets } from './audit/secrets.ts';
import type { Tap } from './authoring/tap.ts';
import { Changes } from './changes/changes.ts';
import { type Mode, permissionsIn } from './changes/mode.ts';
import { chosenModel, type EngineChoice } from './claude/choice.ts';
import { engineByModel } from './claude/engines.ts';
import { Configuration } from './config/configuration.ts';
import { berthHome, projectScope } from './config/paths.ts';
import { ProblemError } from './config/problem.ts';
import { Briefings } from './context/briefing.ts';
import { diagnosticsTool, reportingErrors } from './context/diagnostics.ts';
import { commandArguments } from './extensions/commands.ts';
import type { DiscoveredExtension } from './extensions/discovery.ts';
import { ExtensionHost } from './extensions/host.ts';
import { UI_KINDS } from './extensions/protocol.ts';
import { ExtensionProviders } from './extensions/providers/providers.ts';
import { Preferences } from './extensions/roster/preferences.ts';
import { ExtensionRoster } from './extensions/roster/roster.ts';
import { extensionLocations, type Location } from './extensions/roster/survey.ts';
import { WorkspaceDelegate } from './extensions/workspace-delegate.ts';
import type { Frontend } from './frontend.ts';
import { McpServers } from './mcp/servers.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { shellStarter } from './sandbox/shell.ts';
import { Subagents } from './subagents/registry.ts';
import { taskTool } from './subagents/task-tool.ts';
import { SessionStore } from './sessions/store.ts';
import type { Environment } from './system/child.ts';
import { Emitter } from './system/emitter.ts';
import { SerialQueue } from './system/queue.ts';
import { withoutRepeats } from './system/throttle.ts';
import { builtinTools } from './tools/builtin/index.ts';
import { toolSearchTool } from './tools/builtin/tool-search.ts';
import { ToolCatalog } from './tools/catalog.ts';
import { deferPastBudget } from './tools/deferral.ts';
import { Gate } from './tools/gate.ts';
import { Approvals } from './trust/approvals.ts';
import type { Review } from './trust/review.ts';
import { VERSION } from './version.ts';

export interface RuntimeOptions {
  frontend: Frontend;
  env: Environment;
  /** The path of the ripgrep binary. */
  ripgrep: string;
  /** The command line's flags. */
  session?: Pick<SessionOptions, 'grants' | 'maxTurns'> & EngineChoice;
}

/** Berth for one workspace: wires the core together. Both frontends start here. */
export class Runtime {
  readonly home: string;
  readonly workspace = { cwd: homedir(), folders: [] as readonly string[] };
  readonly config: Configuration;
  readonly extensions: ExtensionRoster;
  readonly mcp: McpServers;
  readonly sandbox: Sandbox;
  readonly catalog: ToolCatalog;
  readonly gate: Gate;
  readonly audit: AuditLog;
  readonly models: Models;
  readonly providers: ExtensionProviders;
  readonly changes: Changes;
  readonly subagents: Subagents;
  readonly sessions: SessionStore;
  session: Session;
  /** Set while a trace is on. */
  tap: Tap | undefined;

  private readonly changed = new Emitter();
  /** Trust, the mode, settings or the state of an extension or server changed. */
  readonly onChange = this.changed.subscribe;
  private readonly sessionStarted = new Emitter<Session>();
  readonly onSession = this.sessionStarted.subscribe;

  private readonly frontend: Frontend;
  private readonly approvals: Approvals;
  private readonly engine: Engine;
  private readonly configLoads = new SerialQueue();
  private readonly briefings = new Briefings({
    places: () => ({
      home: this.home,
      projectFolders: this.trusted ? this.projectFolders : [],
      extensions: this.extensions.runnable(),
    }),
    readOnly: () => this.mode === 'read-only',
  });
  private chosenMode: Mode = 'ask';
  private projectFolders: readonly string[] = [];

  /** Reads what is configured and installed. Starts no process. */
  static async open(options: RuntimeOptions): Promise<Runtime> {
    const runtime = new Runtime(options);
    await runtime.refresh();
    return runtime;
  }

  private constructor(private readonly options: RuntimeOptions) {
    const { frontend, env, ripgrep } = options;
    const { workspace } = this;
    this.frontend = frontend;
    this.home = berthHome(env);
    const known = new KnownSecrets(env, () => ({
      modelKeys: keys.known(),
      definitions: [
        this.config.settings.providers,
        this.extensions.runnable().map(({ manifest }) => manifest.run),
      ],
      servers: this.mcp.plans,
    }));
    this.onChange(known.outdate);
    const secrets = known.watching(frontend.secrets);
    this.audit = new AuditLog(this.home, { hide: known.hide, warn: frontend.warn });
    this.approvals = new Approvals(this.home, frontend.warn);
    this.config = new Configuration(this.home, this.approvals, () => this.loadConfig());
    this.models = new Models({
      providers: () => this.config.settings.providers,
      env,
      secrets,
      external: frontend.models,
      contributed: (name) => this.providers.find(name),
    });
    this.engine = engineByModel(this.models, env);
    this.sandbox = new Sandbox({ home: this.home, workspace, env, ripgrep });
    this.extensions = new ExtensionRoster({
      sandbox: this.sandbox,
      config: this.config,
      approvals: this.approvals,
      preferences: new Preferences(this.home, frontend.warn),
      locations: () => this.extensionLocations,
      isTrusted: () => this.trusted,
      loadHost: (extensions) => this.loadHost(extensions),
      warn: withoutRepeats(frontend.warn),
    });
    this.providers = new ExtensionProviders(this.home, this.extensions, frontend, () =>
      this.models.providerNames(),
    );
    this.mcp = new McpServers({
      sandbox: this.sandbox,
      home: this.home,
      workspace,
      env,
      config: this.config,
      approvals: this.approvals,
      projectFolders: () => this.projectFolders,
      isTrusted: () => this.trusted,
      secrets,
      ui: frontend.ui,
      openBrowser: frontend.openBrowser,
      log: frontend.log,
      warn: frontend.warn,
    });
    for (const part of [this.extensions, this.mcp]) part.onChange(() => this.changed.emit());

    const builtins = builtinTools({
      ripgrep,
      documents: frontend.documents,
      shellEnv: () => this.shellEnv(),
      shellStarter: (caller) =>
        shellStarter(caller, this.sandbox, this.config.settings.sandbox, this.extensions),
    });
    builtins.push(taskTool((request) => this.subagents.run(request)));
    builtins.push(toolSearchTool(() => this.catalog.list()));
    const { diagnostics } = frontend;
    if (diagnostics) builtins.push(diagnosticsTool(diagnostics, workspace));
    this.catalog = new ToolCatalog(() => {
      const { host } = this.extensions;
      return deferPastBudget(this.mcp.tools([...builtins, ...host.tools(), ...host.deferredTools()]));
    });
    this.changes = new Changes({ ...frontend, home: this.home, workspace, session: () => this.session });
    this.onSession(() => void this.changes.refresh());
    this.gate = new Gate({
      workspace,
      catalog: this.catalog,
      hooks: () => this.extensions.host,
      permissions: () => permissionsIn(this.mode, this.config.settings.permissions),
      surround: (tool, call) => reportingErrors(this.changes.track(tool, call), diagnostics, workspace),
      readable: () => this.briefings.readable,
      saveRules: (rules) => this.config.allow(rules),
      berthHome: this.home,
      resultsFolder: join(this.home, 'results'),
      audit: this.audit.write,
      log: frontend.log,
    });
    this.subagents = new Subagents({
      workspace,
      gate: this.gate,
      catalog: this.catalog,
      config: this.config,
      models: this.models,
      mcp: this.mcp,
      hooks: () => this.extensions.host,
      engine: () => Promise.resolve(this.engine),
      ready: () => this.ready().then(() => this.mcp.ready()),
      model: () => this.session.model,
      context: () => this.briefings.current(),
    });
    const keys = new KeyRing(this.models);
    this.sessions = new SessionStore({ home: this.home, workspace, keys, warn: frontend.warn });
    this.session = this.createSession(this.sessions.create());
  }

  get trusted(): boolean {
    return this.frontend.isTrusted();
  }

  /** Restricted Mode and `--read-only` overrule the user's choice. */
  get mode(): Mode {
    return this.frontend.isReadOnly() ? 'read-only' : this.chosenMode;
  }

  setMode(mode: Mode): void {
    this.chosenMode = mode;
    this.changed.emit();
  }

  get secrets(): Secrets {
    return this.frontend.secrets;
  }

  /** The project's extensions, servers and settings that wait for the user's approval. */
  get pendingApprovals(): Review[] {
    return [...this.config.projects, ...this.extensions.entries, ...this.mcp.entries].flatMap(
      ({ review }) => review ?? [],
    );
  }

  get extensionLocations(): Location[] {
    return extensionLocations(this.home, this.projectFolders, this.config);
  }

  /** Takes in any change to trust, the open folders or Berth's files. */
  async refresh(): Promise<void> {
    await this.loadConfig();
    this.extensions.host.setWorkspace(this.workspaceInfo());
    await Promise.all([this.extensions.refresh(), this.mcp.refresh()]);
  }

  /** Brings everything up to date and starts the extensions. Throws if no tool may run. */
  async ready(): Promise<void> {
    await this.refresh();
    if (this.config.error) throw new ProblemError(this.config.error);
    await this.extensions.start();
  }

  /** `ready`, and with the MCP servers' catalogs, which a prompt needs and a single call may not. */
  private async readyForPrompt(session: Session): Promise<void> {
    await this.ready();
    await this.mcp.ready();
    for (const text of this.mcp.diagnostics()) session.warnOnce(text);
    await this.briefings.update(session);
  }

  async approve(reviews: readonly Review[]): Promise<void> {
    for (const { subject } of reviews) await this.approvals.approve(subject);
    await this.refresh();
  }

  /** Runs an extension's command. Its output, if any, is returned and posted in the session. */
  async runCommand(
    extension: string,
    command: string,
    text: string,
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    await this.ready();
    const { session } = this;
    const { content } = await this.extensions.host.runCommand(
      extension,
      command,
      commandArguments(text),
      signal,
    );
    if (content) session.record({ type: 'extension_message', extension, role: 'assistant', text: content });
    return content;
  }

  newSession(): void {
    this.switchSession(this.sessions.create(), 'new');
  }

  async resumeSession(id: string): Promise<void> {
    this.switchSession(await this.sessions.open(id), 'resume');
  }

  private switchSession(kept: KeptSession, reason: 'new' | 'resume'): void {
    const { host } = this.extensions;
    this.session.stop();
    host.dispatchEvent('session_shutdown', { reason });
    // A command begun in the old session must not write into the new one.
    for (const name of host.names()) host.bumpEpoch(name);
    this.session = this.createSession(kept);
    host.dispatchEvent('session_start', { reason });
    this.sessionStarted.emit(this.session);
  }

  async close(): Promise<void> {
    this.session.stop();
    this.subagents.stopAll();
    await Promise.all([this.extensions.close(), this.mcp.close(), this.changes.settled()]);
  }

  private loadConfig(): Promise<void> {
    return this.configLoads.run(async () => {
      const resolved = (path: string): Promise<string> => realpath(path).catch(() => path);
      const folders = await Promise.all(this.frontend.folders().map(resolved));
      Object.assign(this.workspace, { folders, cwd: folders[0] ?? homedir() });
      // In the user's home folder, `.berth` is their own scope and no project's.
      const home = await resolved(this.home);
      this.projectFolders = folders.filter((folder) => projectScope(folder) !== home);
      await this.config.load(this.projectFolders, this.trusted);
      this.changed.emit();
    });
  }

  private async loadHost(extensions: DiscoveredExtension[]): Promise<ExtensionHost> {
    const { frontend } = this;
    const delegate = new WorkspaceDelegate(frontend, {
      tap: () => this.tap,
      workspace: this.workspace,
      models: this.models,
      session: () => this.session,
      statusChanged: (status) => this.extensions.statusChanged(status),
    });
    const identity = { name: 'berth', version: VERSION };
    const uiKinds = frontend.ui ? [...UI_KINDS] : [];
    const loaded = await ExtensionHost.load(
      extensions,
      identity,
      this.workspaceInfo(),
      frontend.mode,
      uiKinds,
      delegate,
    );
    return loaded.host;
  }

  private workspaceInfo(): { root: string; trusted: boolean } {
    return { root: this.workspace.cwd, trusted: this.trusted };
  }

  private shellEnv(): Environment {
    const keys = new Set(this.models.keyVariables());
    return Object.fromEntries(Object.entries(this.options.env).filter(([name]) => !keys.has(name)));
  }

  private createSession(kept: KeptSession): Session {
    const cap = new SpendingCap(() => this.config.settings.spendingCap, this.frontend.ui);
    const { model, engine, ...limits } = this.options.session ?? {};
    const session: Session = new Session(
      {
        ...limits,
        workspace: this.workspace,
        gate: this.gate,
        catalog: this.catalog,
        hooks: () => this.extensions.host,
        engine: () => Promise.resolve(this.engine),
        ready: (occasion) => (occasion === 'prompt' ? this.readyForPrompt(session) : this.ready()),
        model: () => chosenModel({ model, engine }, this.config.settings),
        readOnly: () => this.mode === 'read-only',
        briefing: () => this.briefings.of(session),
        approve: this.frontend.approve,
        checkSpending: (signal) => cap.check(session, signal),
      },
      kept,
    );
    session.onEvent(({ type }) => void (type === 'reload' && this.changes.refresh()));
    return session;
  }
}
