import { holdsSecret, SECRET_MASK } from "../review/source/secrets.ts";

const CREDENTIAL_NAMES = [
  /(?:^|_)(?:(?:API|ACCESS|PRIVATE)?KEYS?|PAT|PASS|AUTH|DSN|JWT|COOKIES?|WEBHOOK)(?:_|$)/i,
  /TOKEN(?!IZER)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|AUTHORIZATION|ASKPASS|_PWD$/i,
  // CI systems pass git its authorization header in these.
  /^GIT_CONFIG_(?:COUNT|PARAMETERS|KEY_\d+|VALUE_\d+)$/,
];
const PASSWORD_IN_URL = /:\/\/[^/@\s]*:[^/@\s]+@/;

/** Words, numbers and paths turn up in honest text, so masking them there would damage it. */
const isDistinctive = (value: string) => value.length >= 8 && !/^(?:[a-z]{0,15}|[\d.]+|[~/][\w./-]*)$/i.test(value);

export interface Separated {
  /** The environment without its credentials. */
  readonly harmless: NodeJS.ProcessEnv;
  /** Masks those credentials in a text, although they need not look like any. */
  readonly conceal: (text: string) => string;
}

/** A variable is a credential by its name, by the form of its value, or by being among `names`. */
export function separateCredentials(env: NodeJS.ProcessEnv, names: readonly string[] = []): Separated {
  const harmless: NodeJS.ProcessEnv = {};
  const values: string[] = [];
  for (const [name, value = ""] of Object.entries(env)) {
    const isCredential =
      names.includes(name) ||
      CREDENTIAL_NAMES.some((pattern) => pattern.test(name)) ||
      PASSWORD_IN_URL.test(value) ||
      holdsSecret(value);
    if (!isCredential) harmless[name] = value;
    else if (isDistinctive(value.trim())) values.push(value.trim());
  }
  // One key may be the start of another.
  values.sort((a, b) => b.length - a.length);
  return { harmless, conceal: (text) => values.reduce((masked, value) => masked.replaceAll(value, SECRET_MASK), text) };
}
