import { expect, test } from "vitest";
import { classify, failed } from "../../src/models/failure.ts";

const OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details.";

test.each([
  [429, OVER_QUOTA, { kind: "quota" }],
  [429, `${OVER_QUOTA} Please retry in 2.5s.`, { kind: "rate-limit", retryAfterMs: 2500 }],
  [429, `${OVER_QUOTA} RequestsPerDay "retryDelay": "2s"`, { kind: "quota", retryAfterMs: 2000 }],
  [429, "Please try again in 1m30s.", { kind: "rate-limit", retryAfterMs: 90_000 }],
  [400, "Your credit balance is too low.", { kind: "quota" }],
  [400, "API key not valid.", { kind: "login" }],
  [400, "The timeout parameter is unknown.", { kind: "other" }],
  [402, "", { kind: "quota" }],
  [403, "", { kind: "login" }],
  [404, "No such model.", { kind: "other" }],
  [529, "", { kind: "transient" }],
  [null, "You've hit your usage limit.", { kind: "quota" }],
  [null, "Not logged in · Please run /login", { kind: "login" }],
  [null, "Something odd.", { kind: "other" }],
])("status %s with %j is %j", (status, message, failure) => expect(classify({ status, message })).toEqual(failure));

test.each([
  [{ "retry-after": "2" }, 2000],
  [{ "retry-after": "2", "retry-after-ms": "1500.5" }, 1501],
  [{ "retry-after": "Mon, 01 Jan 2001 00:01:00 GMT", date: "Mon, 01 Jan 2001 00:00:00 GMT" }, 60_000],
  [{ "retry-after": "Mon, 01 Jan 2001 00:01:00 GMT" }, 0],
  [{ "retry-after": "-1" }, undefined],
  [{ "retry-after": "soon" }, undefined],
])("the headers %j ask for a wait of %s ms", (headers, waitMs) =>
  expect(classify({ status: 429, message: "", headers }).retryAfterMs).toBe(waitMs),
);

test.each([`${OVER_QUOTA} "code":"insufficient_quota"`, "Your credit balance is too low.", "Spending limit reached."])(
  "%j is a spent quota, even with a wait",
  (message) => expect(classify({ status: 429, message, headers: { "retry-after": "2" } }).kind).toBe("quota"),
);

test("a failure's text holds no key, and keeps ordinary values", () => {
  const env = { MY_TOKEN: "from-the-environment\n", MAX_TOKENS: "100", HOME: "/home/someone" };
  const message = `from-the-environment the-given-one sk-ant-${"a1B".repeat(9)} 100 /home/someone`;
  expect(failed({ message }, env, "the-given-one").text).toBe(`${"[secret withheld] ".repeat(3)}100 /home/someone`);
});
