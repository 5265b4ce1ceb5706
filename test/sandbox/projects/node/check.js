import assert from "node:assert";
import { test } from "node:test";
import isNumber from "is-number";

test("uses a dependency", () => assert.equal(String(isNumber("7")), process.env.WRONG ?? "true"));
