import { isTestFile } from "./test-files.ts";

export const SECRET_MASK = "[secret withheld]";

export interface Secret {
  readonly kind: string;
  readonly value: string;
  readonly offset: number;
}

/** Credentials that their issuer made recognisable. */
const ISSUED: readonly (readonly [kind: string, pattern: RegExp])[] = [
  [
    "a private key",
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,200}?[A-Za-z\d+/]{32}[^-]*/,
  ],
  ["an AWS access key", /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/],
  ["a GitHub token", /\b(?:gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,})/],
  ["a GitLab token", /\bglpat-[\w-]{20,}/],
  ["an Anthropic key", /\bsk-ant-[\w-]{24,}/],
  ["an OpenAI key", /\bsk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|[A-Za-z\d]{32,})/],
  ["a Google key", /\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{28})/],
  ["a Slack credential", /\bxox[abeprs]-\d[\w-]{16,}|hooks\.slack\.com\/services\/T\w+\/B\w+\/\w{20,}/],
  ["a Stripe key", /\b[rs]k_live_[A-Za-z\d]{20,}/],
  ["a package registry token", /\b(?:npm_[A-Za-z\d]{36}\b|pypi-AgE[\w-]{40,})/],
  ["a Hugging Face token", /\bhf_[A-Za-z\d]{34}\b/],
  ["a SendGrid key", /\bSG\.[\w-]{22}\.[\w-]{43}/],
];
const ANY_ISSUED = new RegExp(ISSUED.map(([, { source }]) => `(${source})`).join("|"), "g");

/** Credentials known only by where they stand. Each pattern ends with the value, as its one group. */
const CONTEXTUAL: readonly (readonly [kind: string, pattern: RegExp, minLength: number])[] = [
  ["a password in a URL", /:\/\/[^\s:/@"']{0,64}:([^\s/@"']{1,128})(?=@(?!localhost|127\.|[\w.-]{0,64}example\.))/g, 8],
  [
    "a password or key",
    /(?:secret|token|passw(?:or)?d|(?:api|access|private|secret)[_-]?key)["']?(?:: ?(?:&?str|string))?[ \t]{0,8}(?::=|=>?|:)[ \t]{0,8}["'`]?([^\s"'`,;()[\]{}<>\\]{12,256})(?=["'`]|\r?\n|$)/gi,
    12,
  ],
];

const MADE_UP = /example|x{6}|\*{3}|\.{3}|0{12}|placeholder|redacted|your[_-]|change[_-]?me|dummy|fake/i;

/** Generated values switch between letters, capitals and digits far more often than words and identifiers do. */
function looksGenerated(value: string, minLength: number): boolean {
  if (value.length < minLength || /^[$%@/]|:\/\/|test|sample|^\w+(?:\.[a-z_]\w*)+$/i.test(value)) return false;
  const runs = value.match(/\d+|[A-Z]?[a-z]+|[A-Z]+|[!#$%&*+^?~]+/g) ?? [];
  return /\d/.test(value) && /[a-z]/i.test(value) && runs.length * 3 >= value.length;
}

/** In order of position. Tests invent passwords as a matter of course, so there only issued credentials count. */
export function findSecrets(text: string, path = ""): Secret[] {
  const secrets: Secret[] = [];
  for (const found of text.matchAll(ANY_ISSUED)) {
    const [kind] = ISSUED[found.lastIndexOf(found[0]) - 1] as (typeof ISSUED)[number];
    secrets.push({ kind, value: found[0], offset: found.index });
  }
  for (const [kind, pattern, minLength] of isTestFile(path) ? [] : CONTEXTUAL) {
    for (const { 0: whole, 1: value = "", index } of text.matchAll(pattern)) {
      if (looksGenerated(value, minLength)) secrets.push({ kind, value, offset: index + whole.length - value.length });
    }
  }
  return secrets.filter(({ value }) => !MADE_UP.test(value.slice(0, 120))).sort((a, b) => a.offset - b.offset);
}

export function maskSecrets(text: string): string {
  let masked = "";
  let copied = 0;
  for (const { value, offset } of findSecrets(text)) {
    if (offset >= copied) masked += text.slice(copied, offset) + SECRET_MASK;
    copied = Math.max(copied, offset + value.length);
  }
  return masked + text.slice(copied);
}

/** Also sees through the escapes of a JSON string, which is how a reply carries a file. */
export const holdsSecret = (text: string) =>
  findSecrets(text).length > 0 || findSecrets(text.replace(/\\+[nrt]/g, "\n").replace(/\\+"/g, '"')).length > 0;
