import { referencedVariables } from '../../config/variables.ts';
import type { Manifest } from '../../extensions/manifest.ts';
import { isJsonObject } from '../../json.ts';
import { maskSecrets, secretsIn } from '../../mcp/config/redact.ts';
import type { Environment } from '../../system/child.ts';
import { withHidden } from '../../system/text.ts';

const MASK = '***';
const MAX_TEXT_CHARACTERS = 2000;
const MAX_REMEMBERED = 200;
/** Anything shorter would match ordinary words. */
const SHORTEST_SECRET = 6;

const SECRET_FIELD = /(token|secret|passw(or)?d|authorization|cookie|(api|access|private|secret)[_-]?key)$/i;

/** Takes the credentials out of what a trace shows, and shortens long texts. */
export class Censor {
  private readonly remembered = new Set<string>();
  private readonly manifests = new WeakSet<Manifest>();
  private readonly given = new Set<string>();

  constructor(
    private readonly modelKeys: () => readonly string[],
    private readonly env: Environment,
  ) {}

  /** Whatever an extension is handed from the user's environment counts as a secret. */
  learnFrom(manifest: Manifest): void {
    if (this.manifests.has(manifest)) return;
    this.manifests.add(manifest);
    const { env, args } = manifest.run;
    const handed = Object.values(env).flatMap(referencedVariables);
    const values = [
      ...handed.map((name) => this.env[name]),
      ...secretsIn(Object.entries(env), args.join(' ')),
    ];
    for (const value of values) if (value && value.length >= SHORTEST_SECRET) this.given.add(value);
  }

  /** Every text in `value` becomes a mask, here and wherever it turns up later. */
  conceal(value: unknown): unknown {
    if (
      typeof value === 'string' &&
      value.length >= SHORTEST_SECRET &&
      value.length <= 4 * MAX_TEXT_CHARACTERS
    ) {
      this.remembered.delete(value);
      this.remembered.add(value);
      const [oldest = ''] = this.remembered;
      if (this.remembered.size > MAX_REMEMBERED) this.remembered.delete(oldest);
    }
    return typeof value === 'string' ? MASK : mapFields(value, (field) => this.conceal(field));
  }

  /** A copy of a JSON value that is fit to show. */
  value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    return mapFields(value, (field, name) => {
      // A context's token is good for one process only, and not worth a place among the remembered.
      if (name === 'token' && isJsonObject(value) && 'tier' in value) return MASK;
      const isSecret = typeof field === 'string' && SECRET_FIELD.test(name);
      return isSecret ? this.conceal(field) : this.value(field);
    });
  }

  /** Masked before it is cut, so that no first half of a secret is left. */
  text(text: string): string {
    const hidden = withHidden(text, [...this.modelKeys(), ...this.given, ...this.remembered], MASK);
    const shown = maskSecrets(hidden.slice(0, 2 * MAX_TEXT_CHARACTERS)).slice(0, MAX_TEXT_CHARACTERS);
    return hidden.length > MAX_TEXT_CHARACTERS ? `${shown}… (${text.length} characters)` : shown;
  }
}

function mapFields(value: unknown, change: (field: unknown, name: string) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => change(item, ''));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, change(field, name)]));
}
