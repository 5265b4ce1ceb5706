import { join } from "node:path";
import { expect, test } from "vitest";
import { certificatesIn, readMavenSettings, readSettings } from "../../src/sandbox/settings.ts";
import { writeFiles } from "../support/files.ts";
import { makeWorld } from "./world.ts";

function fileOf(text: string) {
  const { root } = makeWorld();
  writeFiles(root, { settings: text });
  return join(root, "settings");
}

test.for([
  "//registry.example/:_authToken=decoy",
  "_auth = decoy",
  "//registry.example/:_password=decoy",
  '"//registry.example/:_authToken" decoy',
  "npmAuthIdent: me:decoy",
  "npmAuthToken: >-\n  decoy",
  'own = { index = "https://registry.example", token = "decoy" }',
  "# old one: decoy",
  '[env]\nANYTHING = "decoy"',
  "cache=/home/me/.npm",
  'target-dir = "/home/me/target"',
])("settings lose %j", (text) => {
  expect(readSettings(fileOf(`before=1\n${text}\n[after]`))).toBe("before=1\n[after]");
});

test.for([
  "registry=https://auth.example/token/",
  "@auth:registry=https://registry.example/",
  "proxy=http://proxy.example:3128",
  'npmScopes:\n  own:\n    npmRegistryServer: "https://registry.example"',
])("settings keep %j", (text) => {
  expect(readSettings(fileOf(text))).toBe(text);
});

test("a URL loses its login", () => {
  expect(readSettings(fileOf("index-url = https://me:de@coy@pypi.example/a"))).toBe(
    "index-url = https://pypi.example/a",
  );
});

test("settings name their certificates", () => {
  expect(certificatesIn('cafile=/a b.pem\ncainfo = "/c.pem"\ncache=/d')).toEqual(["/a b.pem", "/c.pem"]);
});

test("Maven's settings keep their mirrors and proxies, and lose their logins", () => {
  const file = fileOf(
    "<localRepository> /repo </localRepository><!-- decoy --><servers><server>decoy</server></servers>" +
      "<mirror>m</mirror><proxy><host>h</host><password>decoy</password></proxy><sonar.token>decoy</sonar.token>",
  );
  expect(readMavenSettings(file)).toEqual({
    settings: "<mirror>m</mirror><proxy><host>h</host></proxy>",
    repository: "/repo",
  });
});
