import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseReply } from "../../src/review/replies.ts";
import { proposals } from "../../src/testing/index.ts";
import { proposal, put, review } from "../support/runs.ts";

const CONTENT = 'if (a) { "}" } // ```\n</think><think> ,] \\d';
const ANSWER = JSON.stringify(proposal(put("a.js", CONTENT)));
const DRAFT = JSON.stringify(proposal(put("draft.js", "")));
const changesIn = (text) => parseReply("proposal", text).value?.changes;

describe("finding the answer", () => {
  it.each([
    ["prose and a fence", `Use {braces} and [brackets]: "quoted".\n\`\`\`json\n${ANSWER}\n\`\`\`\nDone }`],
    [
      "quoted code",
      `\`\`\`js\nfunction f() {\n // quotes\n return s.replace(/"/g, "");\n\`\`\`\n${ANSWER} See if (x) { // check`,
    ],
    ["a quoted typo", `I removed the stray \`{"\` typo. ${ANSWER}`],
    [
      "an excerpt of other JSON",
      `\`\`\`json\n{ "name": "x",\n\`\`\`\n${JSON.stringify(proposal(put("a.js", CONTENT)))}`,
    ],
    ["other JSON with one of its keys", `${ANSWER} The flag is {"read": true}.`],
    ["a bare mention of a tag", `I handle the <thinking> tag now. ${ANSWER}`],
    ["a byte order mark", `\uFEFF${ANSWER}\r\n`],
    ["a list of one", `[${ANSWER}]`],
    ["other JSON", `Given {"name": "x"} and {"changes": [...]}: ${ANSWER} or {"a": 1}`],
    ["the same answer twice", `${ANSWER}\nAgain: ${ANSWER}`],
    ["a draft in reasoning", `<think>${DRAFT} {"</think>${ANSWER}`],
    ["a draft in reasoning after it", `${ANSWER}<Reasoning>${DRAFT}</Reasoning>`],
    ["reasoning that a template opened", `Maybe ${DRAFT}</think>\n${ANSWER}`],
    ["a mention of a tag", `I kept the \`<think>\` tag. ${ANSWER}`],
    [
      "reasoning alone, which it concludes",
      `<think>Not ${DRAFT.replace("Change", "")}, but\n\`\`\`\n{"changes":[{"path":"a.js","content":${JSON.stringify(CONTENT).replaceAll("<", "\\u003c")}}]}\n\`\`\`</think>`,
    ],
    [
      "comments and trailing commas",
      `{ // the "batch" }\n"changes": [{"path": "a.js", /* } */ "content": ${JSON.stringify(CONTENT)},},],}`,
    ],
    ["raw line breaks", ANSWER.replace("\\n", "\n")],
  ])("looks past %s", (_, text) => expect(changesIn(text)).toEqual([put("a.js", CONTENT)]));

  it.each([
    ["nothing", "", /no JSON object whose "changes"/],
    ["an error object", '{"error": "quota"}', /no JSON object/],
    ["a draft that was thought better of", `<think>${DRAFT}? No.</think>`, /no JSON object/],
    ["a draft and a refusal", `<think>${DRAFT}</think>I cannot.`, /no JSON object/],
    ["unfinished reasoning", `<think>${DRAFT}`, /cut off/],
    ["a draft and a cut-off answer", `${DRAFT} Better: ${ANSWER.slice(0, -1)}`, /cut off/],
    [
      "a draft and a final answer with a fault",
      `${DRAFT} No: {"changes": [{"path": "a", "content": "\\d"}]}`,
      /not valid/,
    ],
    [
      "a draft and an unclosed answer in a closed fence",
      `${DRAFT}\n\`\`\`\n${ANSWER.slice(0, -1)}\n\`\`\``,
      /not closed/,
    ],
    ["reasoning that ends in a cut-off answer", '<think>{"changes": [{"path": "a"}</think>', /cut off/],
    ["endless loose ends", "x <think> ".repeat(99) + DRAFT, /cut off/],
    ["two different answers", `${DRAFT} or ${ANSWER}`, /several different answers/],
    ["an escape that could mean two things", '{"changes": [{"path": "a", "content": "\\d"}]}', /not valid/],
  ])("refuses %s", (_, text, error) => expect(parseReply("proposal", text).error).toMatch(error));

  it("never makes a batch of a reply that was cut off", () =>
    fc.assert(
      fc.property(proposals(), fc.nat(), fc.constantFrom("", "Here:\n```json\n"), (reply, cut, lead) => {
        const text = JSON.stringify(reply);
        expect(parseReply("proposal", lead + text.slice(0, cut % text.length))).toHaveProperty("error");
      }),
    ));

  it("gives an answer or an error for any text", async () => {
    const pieces = fc.constantFrom(
      "{",
      "}",
      '"',
      "\\",
      "[",
      ",",
      ":",
      '"changes"',
      "<think>",
      "</think>",
      "/*",
      "//",
      "\n",
      DRAFT,
    );
    await fc.assert(
      fc.property(fc.array(pieces, { maxLength: 20 }), (text) => {
        expect(Object.keys(parseReply("proposal", text.join(""))).join()).toMatch(/^(value|error)$/);
      }),
    );
  });
});

describe("checking the answer", () => {
  it("fills in what a model may leave out or set to null", () => {
    expect(
      parseReply("plan", '{"paths": ["./a", {"path": "b", "action": null}], "docs": null, "why": 1}').value,
    ).toEqual({
      summary: "",
      paths: [
        { path: "a", action: "edit" },
        { path: "b", action: "edit" },
      ],
      docs: [],
      read: [],
    });
    const padded = { path: "a", from: "a", content: "", edits: [], delete: false, executable: null };
    expect(changesIn(JSON.stringify(proposal(padded)))).toEqual([put("a", "")]);
  });

  it.each([
    [
      "proposal",
      proposal({ path: "a", contents: "" }),
      'changes.0.contents: unknown key "contents". Did you mean "content"?',
    ],
    [
      "proposal",
      proposal({ path: "a", blob: "f00" }),
      "The valid ones are path, from, content, edits, delete, executable.",
    ],
    ["proposal", proposal({ content: "" }), "changes.0.path: this key is required."],
    ["proposal", proposal("a"), "changes.0: expected keys and values"],
    ["proposal", proposal({ path: "a" }), "give exactly one of"],
    ["proposal", proposal({ path: "a", content: "", delete: true }), "give exactly one of"],
    ["proposal", proposal({ path: "a", content: "", edits: [{ search: "a", replace: "b" }] }), "give exactly one of"],
    ["plan", { paths: [{ path: "a", action: "burn" }] }, "paths.0.action: Invalid type"],
    ["review", { scores: {} }, "scores.semanticResolution: this key is required."],
    ["review", review({ maintainability: 4 }), "scores.maintainability: Invalid value"],
    ["review", review({ maintainability: 1.9 }), "scores.maintainability: Invalid integer"],
  ])("says what is wrong with the %s %j", (kind, reply, error) => {
    expect(parseReply(kind, JSON.stringify(reply)).error).toContain(error);
  });
});
