import type { Secrets } from '../agent/secrets.ts';
import { referencedVariables } from '../config/variables.ts';
import type { Plan } from '../mcp/config/survey.ts';
import { maskSecrets, secretsIn } from '../mcp/config/redact.ts';
import { referencesIn } from '../mcp/config/variables.ts';
import type { Environment } from '../system/child.ts';
import { withHidden } from '../system/text.ts';

/** Shorter values are too likely to be ordinary words. */
const SHORTEST = 6;
const MASK = '***';
/** Hiding these would spoil every path. */
const ORDINARY_VARIABLE = /^(HOME|PATH|PWD|SHELL|LANG|TMPDIR|TEMP|TMP|USER(NAME|PROFILE)?)$/i;

interface Sources {
  modelKeys: readonly string[];
  /** Settings and manifests, as written. */
  definitions: readonly unknown[];
  servers: readonly Plan[];
}

/** Every secret that this process has come across, so that none is written to the audit log. */
export class KnownSecrets {
  private readonly values = new Set<string>();
  private isCurrent = false;

  constructor(
    private readonly env: Environment,
    private readonly sources: () => Sources,
  ) {}

  /** The sources may have changed. They are read again when next needed, and nothing is forgotten. */
  readonly outdate = (): void => void (this.isCurrent = false);

  /** `store`, noting what passes through it: typed keys, answers to inputs, and the tokens of a sign-in. */
  watching(store: Secrets): Secrets {
    const note = (value = ''): void => this.add([value, ...secretsIn([], value)]);
    return {
      get: async (name) => {
        const value = await store.get(name);
        note(value);
        return value;
      },
      set: (name, value) => {
        note(value);
        return store.set(name, value);
      },
      delete: (name) => store.delete(name),
    };
  }

  /** Also masks what is a secret by its place, such as `TOKEN=…`. Text well past `limit` is dropped. */
  readonly hide = (text: string, limit: number): string => {
    if (!this.isCurrent) this.learn();
    const found = [...this.values].filter((value) => text.includes(value));
    return maskSecrets(withHidden(text, found, MASK).slice(0, limit * 8));
  };

  private learn(): void {
    const { modelKeys, definitions, servers } = this.sources();
    const written = JSON.stringify(definitions);
    const variables = [
      ...referencedVariables(written),
      ...servers.flatMap(({ definition }) => referencesIn(definition.endpoint, 'env')),
    ].filter((name) => Object.hasOwn(this.env, name) && !ORDINARY_VARIABLE.test(name));
    const launches = servers.map(({ launch }) =>
      launch.transport === 'stdio' ? [launch.env, launch.args.join(' ')] : launch,
    );
    const handedOver = servers.flatMap(({ launch }) =>
      Object.entries(launch.transport === 'stdio' ? launch.env : {}),
    );
    this.add([
      ...modelKeys,
      ...variables.map((name) => this.env[name]?.trim() ?? ''),
      ...secretsIn([...Object.entries(this.env), ...handedOver], written + JSON.stringify(launches)),
    ]);
    this.isCurrent = true;
  }

  private add(values: readonly string[]): void {
    for (const value of values) if (value.length >= SHORTEST) this.values.add(value);
  }
}
