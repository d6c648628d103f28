import type { Models } from './models.ts';

// Given to a server that checks nothing. Hiding it would spoil every use of an ordinary word.
const PLACEHOLDER = /^(.{0,7}|[a-z]{8,15})$/i;
const CREDENTIAL_HEADER = /auth|key|token|secret|cookie/i;

/** The model keys that Berth knows of, so that they can be kept out of what it stores. */
export class KeyRing {
  private keys: string[] = [];

  constructor(private readonly models: Models) {}

  known(): readonly string[] {
    this.add(this.models.plainKeys());
    return this.keys;
  }

  /** Adds those that have to be fetched, such as typed ones. Never rejects. */
  async learn(): Promise<void> {
    const { models } = this;
    await Promise.allSettled(
      models.providerNames().map(async (provider) => {
        const { key, headers } = await models.endpoint(provider);
        const tokens = Object.entries(headers).filter(([name]) => CREDENTIAL_HEADER.test(name));
        this.add([key?.value ?? '', ...tokens.map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''))]);
      }),
    );
  }

  private add(values: string[]): void {
    const fresh = values.filter((value) => !PLACEHOLDER.test(value) && !this.keys.includes(value));
    if (fresh.length > 0) this.keys = [...this.keys, ...fresh];
  }
}
