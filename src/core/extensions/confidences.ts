// Anything shorter would match ordinary words.
const SHORTEST = 6;

/** The credentials that have passed between Berth and one process, to keep them out of logs and errors. */
export class Confidences {
  private secrets: string[] = [];

  add(...values: (string | undefined)[]): void {
    const fresh = values.flatMap((value = '') => (value.length >= SHORTEST ? value : []));
    // The longest first, since one may contain another.
    this.secrets = [...new Set([...this.secrets, ...fresh])].toSorted((a, b) => b.length - a.length);
  }

  hide(text: string): string {
    return this.secrets.reduce(without, text);
  }
}

/** A long token may have been cut short along with the message that quotes it. */
function without(text: string, secret: string): string {
  const result = text.replaceAll(secret, '[hidden]');
  const cut = result.endsWith('…') ? result.lastIndexOf(secret.slice(0, SHORTEST)) : -1;
  return cut >= 0 && secret.startsWith(result.slice(cut, -1)) ? `${result.slice(0, cut)}[hidden]` : result;
}
