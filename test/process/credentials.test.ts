import { expect, it } from "vitest";
import { separateCredentials } from "../../src/process/credentials.ts";
import { judge, put } from "../support/runs.ts";

const maskedIn = (variable) => {
  const [name, value] = variable.split(/=(.*)/);
  return separateCredentials({ [name]: value }).values;
};

it.each([
  "AUTH_URL=http://localhost:3000",
  "AUTH=https://login.shop.test/oauth/authorize",
  "TOKEN_ENDPOINT=https://login.shop.test/oauth2/v2.0/token",
  "WEBHOOK_URL=http://localhost:4000/hooks/orders",
  "DATABASE_DSN=postgres://localhost/shop_development",
  "AUTH_DOMAIN=shop.eu.login.test",
  "AUTH_STRATEGY=client_credentials",
  "AUTH_CLIENT_ID=6f1c2b3a-9d4e-4c7b-8a21-0b5e7d9c1f42",
  "COOKIE_NAME=shop_session",
  "SECRET_NAME=prod/shop/database",
  "PASSWORD_FILE=./secrets/database.txt",
  "API_KEY_HEADER=X-Api-Key",
  "CACHE_KEY=user-profile",
  "GIT_CONFIG_KEY_0=safe.directory",
  "GIT_CONFIG_VALUE_0=release-branch",
])("%s is not masked", (variable) => {
  expect(maskedIn(variable)).toEqual([]);
});

it.each([
  "DB_PASSWORD=correct-horse",
  "DB_PASSWORD_PROD=correct-horse",
  "SIGNING_KEY=plain-words-only",
  "WEBHOOK_URL=https://chat.shop.test/hooks/orders",
  "SENTRY_DSN=https://visitor@errors.shop.test/42",
  "AUTH_URL=https://login.shop.test/?api_key=plainword",
  "AUTH_URL=https://login.shop.test/q7Lm2Vx9Rt4Zp8Kw1N",
  "AUTH_HEADER=Bearer plain-words",
  "VAULT_SECRET_ID=6f1c2b3a-9d4e-4c7b-8a21-0b5e7d9c1f42",
  "GIT_CONFIG_VALUE_0=AUTHORIZATION: basic cGxhaW4=",
])("%s is masked", (variable) => {
  expect(maskedIn(variable)).toEqual([variable.replace(/^\w+=/, "")]);
});

it("a batch may write an address that the project keeps in .env", async () => {
  const files = { ".env": "AUTH_URL=http://localhost:3000\n" };
  const content = 'export const origin = "http://localhost:3000";\n';
  const run = await judge({ files, changes: [put("origin.js", content)] });
  expect([run.rules, run.files["origin.js"]]).toEqual([[], content]);
});
