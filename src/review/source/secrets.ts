import { countOf, lineAt } from "../text.ts";
import { anyOf, firstOf, matchFrom, pattern } from "./patterns.ts";
import { isTestFile } from "./test-files.ts";

export const SECRET_MASK = "[secret withheld]";

interface Secret {
  readonly kind: string;
  /** Without quotation marks and line breaks, so that a key is the same however it is laid out. */
  readonly value: string;
  readonly offset: number;
  readonly end: number;
}

/** The matcher runs `x{9}x*` in constant space, but overflows its stack on `x{9,}` when the run is long. */
const atLeast = (count: number, { source }: RegExp) => new RegExp(`${source}{${count}}${source}*`);

const ALPHANUMERIC = /[A-Za-z\d]/;
const URL_SAFE = /[\w-]/;
/** A word also starts after an escaped line break. */
const WORD_START = /\b|(?<=\\[nrt])/;
/** Looking back only once a prefix has matched lets the search skip along, which is many times faster. */
const token = (prefix: RegExp, body: RegExp) => pattern()`${prefix}(?<=${WORD_START}${prefix})${body}`;

const PEM_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const PEM_FIELDS = /(?:(?!-----)[\s\S]){0,200}?/;
const PEM_BODY = /[A-Za-z\d+/]{32}[^-]*/;

/** Credentials that their issuer made recognisable. */
const ISSUED: readonly (readonly [kind: string, pattern: RegExp])[] = [
  ["a private key", pattern()`${PEM_HEADER}${PEM_FIELDS}${PEM_BODY}`],
  ["an AWS access key", token(/AKIA|ASIA/, /[A-Z\d]{16}\b/)],
  ["a GitHub token", token(/gh[pousr]_/, atLeast(36, ALPHANUMERIC))],
  ["a GitHub token", token(/github_pat_/, atLeast(40, /\w/))],
  ["a GitLab token", token(/glpat-/, atLeast(20, URL_SAFE))],
  ["an Anthropic key", token(/sk-ant-/, atLeast(24, URL_SAFE))],
  ["an OpenAI key", token(/sk-(?:proj|svcacct|admin|or-v1)-/, atLeast(24, URL_SAFE))],
  ["an OpenAI key", token(/sk-/, atLeast(32, ALPHANUMERIC))],
  ["a Google key", token(/AIza/, /[\w-]{35}/)],
  ["a Google key", token(/GOCSPX-/, /[\w-]{28}/)],
  ["a Slack credential", token(/xox[abeprs]-\d/, atLeast(16, URL_SAFE))],
  ["a Slack credential", token(/hooks\.slack\.com\/services\/T\w+\/B\w+\//, atLeast(20, /\w/))],
  ["a Stripe key", token(/[rs]k_live_/, atLeast(20, ALPHANUMERIC))],
  ["a package registry token", token(/npm_/, /[A-Za-z\d]{36}\b/)],
  ["a package registry token", token(/pypi-AgE/, atLeast(40, URL_SAFE))],
  ["a Hugging Face token", token(/hf_/, /[A-Za-z\d]{34}\b/)],
  ["a SendGrid key", token(/SG\./, /[\w-]{22}\.[\w-]{43}/)],
];
const nextIssued = firstOf(ISSUED, ([, issued]) => issued);

const URL_USER = /:\/\/[^\s:/@"']{0,64}:/;
const HARMLESS_HOST = /localhost|127\.|[\w.-]{0,64}example\./;

/** These tokens are positions in a list, or name a public key. */
const TOKEN = /token(?<!(?:page|next|continuation|publickey)[_-]?token)/;
const PASSWORD = /passw(?:or)?d|passphrase|(?<![a-z])(?:db|smtp|admin|user)?(?:pass|pwd)/;
const KEY = /(?:api|access|private|secret|signing|encryption|master)[_-]?key/;
/** After a secret's name, these words make it the name of something that is only about the secret. */
const ABOUT_A_SECRET = anyOf(
  "id|uuid|sid|name|arn|ref|version|type|prefix|header|field|label|url|uri|endpoint|path|file|dir",
  "hash|sha|digest|checksum|fingerprint|salt|pub|addr|contract|mint|program|char|alphabet|regex|pattern|format",
);
/** As in `API_KEY_PROD` and `apiKeyProd`. */
const QUALIFIER = pattern()`[_-](?!${ABOUT_A_SECRET})[a-z\d]{1,20}|prod(?:uction)?|live|staging|dev|base|value|\d`;
const SECRET_NAME = pattern()`${anyOf(TOKEN, /secret/, PASSWORD, KEY)}${QUALIFIER}{0,3}`;
const AUTHORIZATION_SCHEME = /\bbearer |authorization\W{1,8}(?:basic|token) /;
const TYPE = /: ?(?:&?str|string)/;
const ASSIGNS = /[ \t]{0,8}(?::=|=>?|:)[ \t]{0,8}/;
const QUOTE = /["'`]/;
const VALUE = /[^\s"'`,;()[\]{}<>\\]{12,256}/;
const VALUE_END = anyOf(QUOTE, /\r?\n| #|$/);

/** Credentials known only by where they stand. Each pattern ends with the value, as its one group. */
const CONTEXTUAL: readonly (readonly [kind: string, pattern: RegExp])[] = [
  ["a password in a URL", pattern("g")`${URL_USER}([^\s/@"']{8,128})(?=@(?!${HARMLESS_HOST}))`],
  ["a password or key", pattern("gi")`${SECRET_NAME}${QUOTE}?${TYPE}?${ASSIGNS}${QUOTE}?(${VALUE})(?=${VALUE_END})`],
  ["a password or key", pattern("gi")`${AUTHORIZATION_SCHEME}(${VALUE})(?=${VALUE_END})`],
];

const MADE_UP = /example|x{6}|\*{3}|\.{3}|0{12}|placeholder|redacted|your[_-]|change[_-]?me|dummy|fake/i;
/** Further into a long key, one of those words could turn up by chance. */
const MADE_UP_REACH = 120;

const REFERENCE = /^[$%@/]|:\/\/|^\w+(?:\.[a-z_]\w*)+$/;
const VERSION = /^[~^v]?\d+\.\d+\.\d/;
const DIGEST_OR_ADDRESS = /^(?:sha\d+|md5)[-:$]|^0x[\da-f]{40}$/;
const ILLUSTRATION = /test|sample|^123456|abcdefg/;
const NOT_A_CREDENTIAL = pattern("i")`${REFERENCE}|${VERSION}|${DIGEST_OR_ADDRESS}|${ILLUSTRATION}`;

/** Generated values switch between letters, capitals and digits far more often than words and identifiers do. */
function looksGenerated(value: string): boolean {
  if (!/\d/.test(value) || !/[a-z]/i.test(value) || NOT_A_CREDENTIAL.test(value)) return false;
  const runs = [...value.matchAll(/\d+|[A-Z]?[a-z]+|[A-Z]+|[!#$%&*+^?~]+/g)];
  return runs.length * 3 >= value.length;
}

function secretAt(offset: number, kind: string, written: string): Secret {
  return { kind, value: written.replace(/\\[nr]|[\s"'`+]/g, ""), offset, end: offset + written.length };
}

// Most texts are short, and there "matchAll" spends longer copying its pattern than searching.

function issuedIn(text: string): Secret[] {
  const secrets: Secret[] = [];
  for (let found = nextIssued(text, 0); found; found = nextIssued(text, found.offset + found.text.length)) {
    secrets.push(secretAt(found.offset, found.choice[0], found.text));
  }
  return secrets;
}

function contextualIn(text: string): Secret[] {
  const secrets: Secret[] = [];
  for (const [kind, contextual] of CONTEXTUAL) {
    for (let found = matchFrom(contextual, text, 0); found; found = contextual.exec(text)) {
      const value = found[1] as string;
      if (looksGenerated(value)) secrets.push(secretAt(contextual.lastIndex - value.length, kind, value));
    }
  }
  return secrets;
}

/** In order of position. Tests invent passwords as a matter of course, so there only issued credentials count. */
export const findSecrets = (text: string, path?: string): Secret[] =>
  [...issuedIn(text), ...(path !== undefined && isTestFile(path) ? [] : contextualIn(text))]
    .filter(({ value }) => !MADE_UP.test(value.slice(0, MADE_UP_REACH)))
    .sort((a, b) => a.offset - b.offset);

export function maskSecrets(text: string): string {
  let masked = "";
  let copied = 0;
  for (const { offset, end } of findSecrets(text)) {
    if (offset >= copied) masked += text.slice(copied, offset) + SECRET_MASK;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}

/** Undoes the escapes that hide where a value ends, however many times they were applied. */
const unescaped = (json: string) => json.replace(/(?<!\\)\\+([nrt"])/g, (_, mark) => (mark === '"' ? mark : "\n"));

/** Also sees through the escapes of a JSON string, which is how a reply carries a file. */
export const holdsSecret = (text: string) => findSecrets(text).length > 0 || findSecrets(unescaped(text)).length > 0;

/** The line of the first mask in a text that has gained one. */
export const findNewMask = (before: string, after: string): number | null =>
  countOf(after, SECRET_MASK) > countOf(before, SECRET_MASK) ? lineAt(after, after.indexOf(SECRET_MASK)) : null;
