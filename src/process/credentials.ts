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

/** As a name's last word, these say that the value is about a credential, or that "key" has another sense. */
const BESIDE_THE_POINT = new RegExp(
  `_(?:${[
    "HOST(?:NAME)?|DOMAIN|ORIGIN|SERVER|ISSUER|AUDIENCE|REALM|REGION|SCOPES?|FILE|PATH|DIR|ROUTE|ENDPOINT|UR[LI]|ARN",
    "NAME|ID|USER(?:NAME)?|EMAIL|TYPE|MODE|METHOD|STRATEGY|PROVIDER|BACKEND|ALG(?:ORITHM)?|HEADER|PREFIX|FIELD",
    "TTL|EXPIRY|EXPIRES(?:_IN)?|EXPIRATION|LIFETIME|TIMEOUT|POLICY|VERSION",
  ].join("|")})$|(?:^|_)(?:CACHE|SORT|PARTITION|PRIMARY|ROUTING|PROJECT|PUBLIC)_KEY$|^GIT_CONFIG_`,
  "i",
);
const PUBLIC_ID = /(?:CLIENT|TENANT|APP|PROJECT|POOL)_ID$|^GIT_CONFIG_KEY_/i;
const URL_PARTS = /^[a-z][\w+.-]*:\/\/(?:([^/@\s]*)@)?([^/?#\s]*)(\S*)$/i;
const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])(?::\d+)?$/;
const CARRIES_A_SECRET = /^(?:basic|bearer|token) |authorization: |[?&][\w-]*(?:key|token|secret|sig|pass)\w*=./i;

/** Whether some stretch of a text was plainly made by a program: long, and no single kind of word. */
const hasGeneratedPart = (text: string) =>
  /[\da-f]{8}(?:-[\da-f]{4}){3}/i.test(text) ||
  (text.match(/[a-z\d]{16,}/gi) ?? []).some((part) => /\d/.test(part) || /(?:[A-Z][^A-Z]*){6}/.test(part));

/** Whether a variable that is named like a credential holds one, and not an address or a setting. */
function isSecretItself(name: string, value: string): boolean {
  if (holdsSecret(value) || CARRIES_A_SECRET.test(value)) return true;
  if (PUBLIC_ID.test(name)) return false;
  const [isUrl, user, host = "", rest = ""] = URL_PARTS.exec(value) ?? [];
  if (!isUrl) return !BESIDE_THE_POINT.test(name) || hasGeneratedPart(value);
  // Whoever knows a webhook's address can use it, however plain it looks.
  const isWebhook = /WEBHOOK/i.test(name) && rest.length > 1 && !LOOPBACK.test(host);
  return isWebhook || !!user || hasGeneratedPart(rest);
}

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
    const isNamed = names.includes(name);
    if (!isNamed && !looksLikeCredential(name, value)) {
      harmless[name] = value;
      continue;
    }
    const password = PASSWORD_IN_URL.exec(value)?.[1];
    const secret = password ?? value.trim();
    if (isDistinctive(secret) && (password || isNamed || isSecretItself(name, secret))) values.push(secret);
  }
  return { harmless, values, conceal: concealerOf(values) };
}
