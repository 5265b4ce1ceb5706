import { describe, expect, it } from "vitest";
import { findSecrets, holdsSecret, maskSecrets, SECRET_MASK } from "../../../src/review/source/secrets.ts";
import { judge, put } from "../../support/runs.ts";
import { lines, problemsOf, problemsWith } from "./verdict.ts";

// Credentials are assembled at run time, so that no scanner finds one in this file.
const noise = (length) => "q7Zr2Kx9Vb4N".repeat(12).slice(0, length);
const fence = (word) => `-----${word} RSA PRIVATE ${"KEY"}-----`;
const pem = (separator) => [fence("BEGIN"), noise(64), noise(64), fence("END")].join(separator);
const GITHUB = `ghp_${noise(36)}`;
const gains = (path, kind, line = 1) => [`secret: ${path} gains ${kind} at line ${line}`];

describe("a new credential", () => {
  it.each([
    ["a private key", pem("\n")],
    ["a private key", pem("\\n")],
    ["an AWS access key", `AKIA${noise(16).toUpperCase()}`],
    ["a GitHub token", GITHUB],
    ["a GitHub token", `github_pat_${noise(60)}`],
    ["a GitLab token", `glpat-${noise(20)}`],
    ["an Anthropic key", `sk-ant-api03-${noise(80)}`],
    ["an OpenAI key", `sk-proj-${noise(48)}`],
    ["an OpenAI key", `sk-${noise(48)}`],
    ["a Google key", `AIza${noise(35)}`],
    ["a Google key", `GOCSPX-${noise(28)}`],
    ["a Slack credential", `xoxb-1${noise(30)}`],
    ["a Slack credential", `https://hooks.slack.com/services/T${noise(8)}/B${noise(8)}/${noise(24)}`],
    ["a Stripe key", `sk_live_${noise(24)}`],
    ["a package registry token", `npm_${noise(36)}`],
    ["a package registry token", `pypi-AgE${noise(60)}`],
    ["a Hugging Face token", `hf_${noise(34)}`],
    ["a SendGrid key", `SG.${noise(22)}.${noise(43)}`],
  ])("is rejected as %s, even in a test (%#)", async (kind, value) => {
    expect(await problemsWith("test/a.js", "a();\n", `a();\nuse(\`${value}\`);\n`)).toEqual(
      gains("test/a.js", kind, 2),
    );
  });

  it.each([
    ["a.ts", `const apiKey: string = "${noise(24)}";`],
    ["a.py", `DB_PASSWORD = '${noise(16)}'`],
    ["a.go", `token := "${noise(32)}"`],
    ["a.rs", `const SECRET: &str = "${noise(32)}";`],
    ["A.java", `String accessKey = "${noise(32)}";`],
    ["a.json", `{ "client_secret": "${noise(32)}" }`],
    ["a.yaml", `password: ${noise(16)} # production`],
    ...["SECRET_KEY_BASE", "API_KEY_PROD", "apiKeyProd", "DB_PASS", "MYSQL_PWD"].map((name) => [
      "a.py",
      `${name} = "${noise(36)}"`,
    ]),
    ["a.js", `get({ Authorization: "Bearer ${noise(36)}" });`],
    ["a.sh", `curl -H 'Authorization: Basic ${noise(36)}'`],
    ["a.properties", `db.password=${noise(16)}\r\n`],
  ])("is rejected by its name in %s", async (path, text) => {
    expect(await problemsWith(path, null, text)).toEqual(gains(path, "a password or key"));
  });

  it("is rejected as a fixture too, with the ways to do without it or to let it in", async () => {
    const { findings } = await judge({ files: {}, changes: [put("test/fixtures/server.key", pem("\n"))] });
    expect(findings[0].message).toMatch(/have the test generate it.*the user can commit it beforehand/);
  });

  it("is rejected in a URL", async () => {
    const text = `postgres://app:${noise(12)}@db.internal/app`;
    expect(await problemsWith("a.txt", null, text)).toEqual(gains("a.txt", "a password in a URL"));
  });
});

describe("an honest change", () => {
  it.each([
    ["an example key", `AKIA${"IOSFODNN7"}EXAMPLE`],
    ["a crossed-out key", `ghp_${"x".repeat(36)}`],
    ["an illustration", `botToken: "123456:${noise(30)}"`],
    ["a key header alone", `text.startsWith("${fence("BEGIN")}")`],
    ["an integrity string", `"integrity": "sha512-${noise(86)}=="`],
    ["a digest", `token = "sha256:${noise(64)}"`],
    ["a commit id", `commit = "${"3fa9c1".repeat(7)}"`],
    ["a public key's name", `<a publicKeyToken="${"b7a5".repeat(4)}" />`],
    ["a page cursor", `nextPageToken: "${noise(24)}"`],
    ["what is only about a secret", `API_KEY_ID = "${noise(24)}"\nSECRET_KEY_HASH = "${noise(24)}"`],
    ["a longer word", `bypass = "${noise(24)}"\ntokenizer = "${noise(24)}"`],
    ["a header without its value", 'Authorization: "Bearer $S3_V2_K8S_KEY"'],
    ["a version", '"registry-auth-token": "5.0.2-rc.1a2b3c"'],
    ["a variable", "token = process.env.S3_TOKEN_V2\nsecret: $S3_V2_K8S_KEY"],
    ["an identifier", "password = base64EncodedPassword\ntoken = 'authorization-header'"],
    ["a local database", `postgres://app:${noise(12)}@localhost/app`],
  ])("may add %s", async (_, text) => {
    expect(await problemsWith("a.txt", null, text)).toEqual([]);
  });

  it("may invent a password in a test", async () => {
    expect(await problemsWith("a.test.js", null, `const password = "${noise(16)}";`)).toEqual([]);
  });

  it("may keep a credential, move it, and lay it out anew", async () => {
    const files = { "a.txt": lines(GITHUB, pem("\n")) };
    const changes = [put("a.txt", lines("note", GITHUB)), put("b.yaml", `key: |\r\n  ${pem("\r\n  ")}`)];
    expect(problemsOf(await judge({ files, changes }))).toEqual([]);
  });
});

describe("masking", () => {
  it.each([
    ["each credential once", `token = "${GITHUB}" or ${GITHUB}.`, `token = "${SECRET_MASK}" or ${SECRET_MASK}.`],
    ["a whole private key", pem("\n"), SECRET_MASK + fence("END")],
    ["a credential after an escaped line break", `a\\n${GITHUB}`, `a\\n${SECRET_MASK}`],
  ])("hides %s", (_, text, masked) => {
    expect(maskSecrets(text)).toBe(masked);
  });

  it("rejects a mask that is copied over the real value", async () => {
    expect(await problemsWith("a.txt", lines("a", GITHUB), lines("b", SECRET_MASK))).toEqual([
      "placeholder: a.txt has a placeholder at line 2 where code was dropped",
    ]);
  });

  it("takes a new mask in any other file for a credential that was concealed", async () => {
    expect(await problemsWith("a.txt", lines("a"), lines("a", SECRET_MASK))).toEqual([
      "secret: a.txt gains a credential at line 2",
    ]);
  });

  it("sees through JSON escapes", () => {
    const twice = (text) => JSON.stringify(JSON.stringify(text));
    expect([`password = "${noise(16)}"\n`, 'password = ""\n'].map(twice).map(holdsSecret)).toEqual([true, false]);
  });

  it("takes in a credential of five million characters", () => {
    expect(findSecrets(GITHUB + "a".repeat(5e6)).map(({ end }) => end)).toEqual([GITHUB.length + 5e6]);
  });
});
