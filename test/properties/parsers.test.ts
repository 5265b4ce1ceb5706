import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, it } from "vitest";
import { viewEnding, viewStep } from "../../src/cli/views.ts";
import { Refusal, replay } from "../../src/index.ts";
import { parseAnswer } from "../../src/review/answers.ts";
import { applyEdits } from "../../src/review/edits.ts";
import { parseReply, REPLIES } from "../../src/review/replies.ts";
import { renderReport } from "../../src/runtime/report/markdown.ts";
import { inertJson, plain } from "../../src/text/display.ts";
import { ADVICE, approaches, vote } from "../support/advice.ts";
import { ROOT } from "../support/cli.ts";
import { edit, plan, proposal, put, review } from "../support/runs.ts";
import { check, play } from "../support/workflows.ts";

const read = (path) => fs.readFileSync(join(ROOT, path), "utf8");
const sampleIn = (page, language) => new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "ms").exec(read(page))[1];

const SYNTAX = [
  ...`{}[]"':,\\\n\r\t #*&!|>-\`<\0\ud800\ufeff`,
  "null",
  "-1",
  "1e999",
  "__proto__",
  "```",
  "<!--",
  "-->",
  "### [",
  "*a",
  "&a ",
  "<<: ",
];

/** Sound text with a few stretches cut, repeated or replaced, which gets much further into a parser than noise does. */
const damaged = (...texts) =>
  fc
    .tuple(
      fc.constantFrom(...texts),
      fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.option(fc.constantFrom("", ...SYNTAX))), {
        minLength: 1,
        maxLength: 3,
      }),
    )
    .map(([text, harms]) =>
      harms.reduce((held, [place, length, insert]) => {
        const at = (place * 7919) % (held.length + 1);
        return (
          held.slice(0, at) +
          (insert ?? held.slice(at, at + length).repeat(2)) +
          held.slice(at + (insert === "" ? length : length % 2))
        );
      }, text),
    );

/** JSON that is still well formed, with one value at any depth replaced by any other. */
const mistyped = (value) =>
  fc.tuple(fc.nat(), fc.jsonValue({ maxDepth: 2 })).map(([place, other]) => {
    const parts = [];
    JSON.stringify(value, (_, held) => parts.push(held) && held);
    let left = (place * 7919) % parts.length;
    return JSON.parse(JSON.stringify(value, (_, held) => (left-- === 0 ? other : held)));
  });

/** A refusal is a clear error. Anything else that is thrown is a fault. */
const settles = (promise) =>
  promise.then(Boolean, (error) => (error instanceof Refusal && error.message.length > 10) || Promise.reject(error));

describe("any text gives a result or a clear error", () => {
  const replies = [
    plan(["a", { path: "b", action: "delete" }]),
    proposal(put("a", "1"), edit("b", ["x", "y"])),
    review({}, ["No"]),
    ...Object.values(ADVICE).flat(),
  ];
  const texts = fc.oneof(
    fc.string({ unit: "binary" }),
    damaged(
      ...replies.flatMap((reply) => [
        JSON.stringify(reply),
        `So:\n\`\`\`json\n${JSON.stringify(reply, null, 1)}\n\`\`\``,
      ]),
    ),
    fc
      .constantFrom(...replies)
      .chain(mistyped)
      .map((value) => JSON.stringify(value)),
  );

  it("as a reply", () =>
    fc.assert(
      fc.property(texts, (text) => {
        const results = [
          ...Object.keys(REPLIES).map((kind) => parseReply(kind, text)),
          parseAnswer(text),
          parseAnswer(text, {}),
        ];
        for (const result of results) expect("value" in result || /^[A-Z].*\.$|\?$|: /s.test(result.error)).toBe(true);
      }),
    ));

  it("as an edit, which changes nothing but what it found", async () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b", "\n", "\r\n", "$&", "é"), maxLength: 12 });
    await fc.assert(
      fc.property(
        text,
        fc.array(fc.record({ search: text, replace: text }), { maxLength: 2 }),
        text,
        (before, edits, after) => {
          const result = applyEdits(`\ufeff<${before}${edits[0]?.search ?? ""}${after}>`, edits);
          expect(result.error ?? result.text).toMatch("error" in result ? /\w{2} .*\.$/s : /^\ufeff<.*>$/s);
        },
      ),
    );
  });

  const markdown = damaged(sampleIn("docs/markdown.md", "md"), read("phases/workflows/smart-implement.md"));
  const yaml = sampleIn("docs/yaml.md", "yaml");
  it.each([
    ["w.md", markdown],
    ["w.yaml", damaged(yaml)],
    ["w.json", mistyped(JSON.parse(read("fixtures/workflows/every-key.json"))).map((value) => JSON.stringify(value))],
  ])("as the workflow %s", (file, arbitrary) =>
    fc.assert(fc.property(arbitrary, (text) => settles(check({ file, text })))),
  );

  it("as a recording", () => {
    const recording = read("fixtures/recordings/rejected-then-approved.jsonl");
    const lines = recording
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const altered = mistyped(lines).map((value) =>
      [value]
        .flat()
        .map((line) => JSON.stringify(line))
        .join("\n"),
    );
    return fc.assert(fc.property(fc.oneof(damaged(recording), altered), (text) => settles(replay(text))));
  });
});

it("what a model or a command says stays text, in a terminal and in a report", async () => {
  const tricks = [
    "\x1b[2J",
    "\x1b]8;;http://x\x07",
    "\x9b1m",
    "\u202e",
    "\r",
    "\n",
    "\n\n",
    "```",
    "`",
    "|",
    "# ",
    "<img src=x>",
    "![a](b)",
    "[a](b)",
    "<http://x>",
    "http://x.com",
    "www.x.com",
    "**",
    "\\",
    "a",
    "    ",
  ];
  const renderer = new MarkdownIt({ html: true, linkify: true });
  const typesIn = (tokens) => tokens.flatMap(({ type, children }) => [type, ...typesIn(children ?? [])]);
  const headingsIn = (tokens) => typesIn(tokens).filter((type) => type === "heading_open").length;
  async function outputsFor(said) {
    const script = {
      ...ADVICE,
      review: [{ summary: said, concerns: [said] }],
      brainstorm: [approaches(said, "b", "c")],
      consensus: [vote(1, said)],
      decide: [{ approach: 1, rationale: said }],
      implement: [{ approach: 1, summary: said, steps: [said] }],
      planner: [{ summary: said, paths: ["a.js", said] }],
      coder: [put(`x${said}`, ""), put("a.js", "bad\n"), put("a.js", "2\n")].map((change) => ({
        summary: said,
        changes: [change],
      })),
      "senior-reviewer": Array(2).fill(review({}, [{ path: said, message: said }])),
    };
    const shell = (_, files) => ({ exitCode: Number(files["a.js"] === "bad\n"), output: said });
    const run = await play("smart-implement", script, { task: said, input: { auto_implement: true }, shell });
    const report = await renderReport(run.journal, run);
    return {
      // The folds are the report's own markup.
      tokens: renderer
        .parse(report, {})
        .filter(({ content }) => !/^(?:<details><summary>[\w ]+<\/summary>|<\/details>)\n$/.test(content)),
      shown: [
        report,
        plain([...run.steps.map((step) => viewStep(step, undefined, 80)), viewEnding(run)].join("\n")),
        inertJson(run.steps),
      ],
    };
  }
  const said = fc.string({ unit: fc.constantFrom(...tricks), maxLength: 6 }).map((text) => `${text}z`);
  const harmless = await outputsFor("z");
  const isInert = async (text) => {
    const { tokens, shown } = await outputsFor(text);
    expect(typesIn(tokens).filter((type) => /html|link|image/.test(type))).toEqual([]);
    expect(headingsIn(tokens)).toBe(headingsIn(harmless.tokens));
    expect(shown.join("").match(/(?![\t\n])[\p{Cc}\u202e]/gu)).toBe(null);
  };
  return fc.assert(fc.property(said, isInert), { numRuns: fc.readConfigureGlobal().numRuns / 5 });
});
