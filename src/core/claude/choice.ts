import type { Settings } from '../config/schema.ts';
import type { HookType } from '../extensions/hooks.ts';

/** A session knows its engine by its model: one of this provider is run by Claude Code. */
const PROVIDER = 'claude-code/';

/** Claude Code builds each request itself. */
const INACTIVE_HOOKS: readonly HookType[] = ['context', 'before_provider_request'];

/** Where Claude Code looks for a login, besides its own store. */
export const LOGIN_VARIABLES = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];

export type EngineChoice = Pick<Settings, 'engine' | 'model'>;

/** `id` is whatever `claude --model` takes. */
export function claudeModel(id = 'default'): string {
  return PROVIDER + id;
}

/** Undefined for a model of the native engine. */
export function claudeModelId(ref: string | undefined): string | undefined {
  return ref?.startsWith(PROVIDER) ? ref.slice(PROVIDER.length) : undefined;
}

/** The model that the command line's flags and the settings amount to. A flag wins over either setting. */
export function chosenModel(flags: EngineChoice, settings: EngineChoice): string | undefined {
  const model = flags.model ?? settings.model;
  const engine = flags.engine ?? settings.engine;
  if (claudeModelId(model) !== undefined)
    return engine === 'native' && (flags.engine ?? !flags.model) ? undefined : model;
  if (engine !== 'claude') return model;

  const ofAnthropic = /^(?:anthropic\/)?([^/]+)$/.exec(model ?? '')?.[1];
  if (ofAnthropic || !flags.model) return claudeModel(ofAnthropic);
  return flags.engine ? claudeModel(flags.model) : flags.model;
}

/** Those of `hooks` that are never run while `model` is in use. */
export function inactiveHooks(model: string | undefined, hooks = INACTIVE_HOOKS): HookType[] {
  return claudeModelId(model) === undefined ? [] : hooks.filter((hook) => INACTIVE_HOOKS.includes(hook));
}
