import { holdsSecret } from "../review/source/secrets.ts";
import { textOf } from "./paths.ts";

const COMMENT = /^\s*[#;]/;
const LOGIN_IN_URL = /(?<=:\/\/)[^/\s]*@/g;
const URL = /\w+:\/\/[^\s"']*/g;
const SECTION = /^\s*\[/;
const CREDENTIAL =
  /(?:auth|ident|token|password|passphrase|secret|key|keyfile|otp|username|client-cert)["']?(?:\s*[=:](?!registry)|\s+\S)/i;

/** Such a setting would send a tool to a folder of the user's, which it cannot write to. */
const OUTPUT_FOLDER =
  /^\s*(?:prefix|cache|(?:cache|store|state|target|build|global)-?(?:dir|folder)|GO(?:PATH|BIN|(?:MOD)?CACHE|TMPDIR))[\s=:]/i;

const CERTIFICATE = /^\s*(?:cafile|cainfo|cert|ssl_verify|(?:https)?caFilePath)[\s=:]+["']?(\/[^"'\r\n]*)/gim;

const indentOf = (line: string) => line.search(/\S|$/);

/** A settings file of the INI, TOML or YAML kind, without its credentials. Undefined when there is no such file. */
export function readSettings(file: string): string | undefined {
  const text = textOf(file);
  if (text === undefined) return undefined;
  const kept: string[] = [];
  let isInEnvSection = false;
  let droppedIndent = Number.POSITIVE_INFINITY;
  for (const line of text.replace(LOGIN_IN_URL, "").split(/\r?\n/)) {
    if (SECTION.test(line)) isInEnvSection = /^\s*\[+env\b/.test(line);
    const continuesDropped = indentOf(line) > droppedIndent;
    if (isInEnvSection || continuesDropped || COMMENT.test(line)) continue;
    const isDropped = CREDENTIAL.test(line.replace(URL, "url")) || holdsSecret(line) || OUTPUT_FOLDER.test(line);
    droppedIndent = isDropped ? indentOf(line) : Number.POSITIVE_INFINITY;
    if (!isDropped) kept.push(line);
  }
  return kept.join("\n");
}

/** The files of CA certificates that some settings name. */
export const certificatesIn = (settings: string): string[] =>
  [...settings.matchAll(CERTIFICATE)].map(([, path]) => (path as string).trim());

/** Mirrors must survive: Maven uses a cached artifact only if it still knows the repository that it came from. */
export function readMavenSettings(file: string): { settings: string | undefined; repository: string | undefined } {
  const text = textOf(file)?.replace(/<!--.*?-->/gs, "");
  const settings = text
    ?.replace(/<(servers|localRepository)\s*>.*?<\/\1\s*>/gs, "")
    .replace(/<([\w.-]*(?:pass(?:word|wd|phrase)?|token|secret|key|username)[\w.-]*)\s*>.*?<\/\1\s*>/gis, "")
    .replace(LOGIN_IN_URL, "");
  return { settings, repository: text?.match(/<localRepository>\s*(.*?)\s*</s)?.[1] };
}
