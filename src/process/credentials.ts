import { existsSync } from "node:fs";
import { holdsSecret, maskSecrets, SECRET_MASK } from "../review/source/secrets.ts";

const CREDENTIAL_NAMES = [
  /(?:^|_)(?:(?:API|ACCESS|PRIVATE)?KEYS?|PAT|PASS|AUTH|DSN|JWT|COOKIES?|WEBHOOK)(?:_|$)/i,
  /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|AUTHORIZATION|ASKPASS|_PWD$/i,
  // CI systems pass git its authorization header in these.
  /^GIT_CONFIG_(?:COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)$/,
];
const PASSWORD_IN_URL = /:\/\/[^/@\s]*:([^/@\s]+)@/;

/** Short words, numbers and the paths of files turn up in honest text, so masking them there would damage it. */
const isDistinctive = (value: string) =>
  value.length >= 8 && !/^(?:[a-z]{0,11}|[\d.]{0,11})$/i.test(value) && !(value.startsWith("/") && existsSync(value));

/** Masks credentials in a text, although they need not look like any. Those that `known` holds already are left. */
export type Conceal = (text: string, known?: string) => string;

export function concealerOf(values: readonly string[]): Conceal {
  // One key may be the start of another.
  const longestFirst = values.toSorted((a, b) => b.length - a.length);
  return (text, known = "") =>
    longestFirst.reduce(
      (masked, value) => (known.includes(value) ? masked : masked.replaceAll(value, SECRET_MASK)),
      text,
    );
}

/** Masks the user's own credentials, and then whatever else has the form of one. */
export const redact = (text: string, conceal: Conceal) => maskSecrets(conceal(text));

export interface Separated {
  /** The environment without its credentials. */
  readonly harmless: NodeJS.ProcessEnv;
  /** Those of the credentials that can be told from ordinary text. */
  readonly values: readonly string[];
  readonly conceal: Conceal;
}

/** A process sees the same few variables at every run, and searching their values is most of a short run's time. */
const verdicts = new Map<string, boolean>();

function looksLikeCredential(name: string, value: string): boolean {
  const variable = `${name}=${value}`;
  const verdict =
    verdicts.get(variable) ??
    (CREDENTIAL_NAMES.some((pattern) => pattern.test(name)) || PASSWORD_IN_URL.test(value) || holdsSecret(value));
  verdicts.set(variable, verdict);
  return verdict;
}

/** A variable is a credential by its name, by the form of its value, or by being among `names`. */
export function separateCredentials(env: NodeJS.ProcessEnv, names: readonly string[] = []): Separated {
  const harmless: NodeJS.ProcessEnv = {};
  const values: string[] = [];
  for (const [name, value = ""] of Object.entries(env)) {
    if (!names.includes(name) && !looksLikeCredential(name, value)) harmless[name] = value;
    else values.push(...[PASSWORD_IN_URL.exec(value)?.[1] ?? value.trim()].filter(isDistinctive));
  }
  return { harmless, values, conceal: concealerOf(values) };
}
