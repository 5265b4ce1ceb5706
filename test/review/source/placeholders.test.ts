import { describe, expect, it } from "vitest";
import { lines, problemsWith } from "./verdict.ts";

const DROPPED = ["one();", "two();", "three();"];
const around = (...middle) => lines("start();", ...middle, "finish();");
const atLine = (path, line) => [`placeholder: ${path} has a placeholder at line ${line} where code was dropped`];

describe("a comment in place of dropped code", () => {
  it.each([
    "// ...",
    "// …",
    "// ... existing code ...",
    "// ...existing code...",
    "// ... rest of the code unchanged ...",
    "// ... (rest of the file remains the same)",
    "// Rest of the implementation remains exactly the same as before",
    "// rest of UserService",
    "// The rest is unchanged",
    "// The rest of this file is identical to the original",
    "  ...",
    "// Everything else stays the same",
    "// [Previous methods remain unchanged]",
    "// The other methods (getUser, updateUser, deleteUser) are the same as in the original file",
    "// Keep all existing imports",
    "// ... keep existing code (the header and the footer)",
    "// Your existing logic goes here",
    "// Insert the original code here",
    "// Remaining handlers omitted for brevity",
    "// (truncated to save space)",
    "// constructor unchanged",
    "// same as before",
    "// No changes below this line",
    "// ... validation ...",
    "// More routes...",
    "// implementation goes here",
    "// TODO: re-implement the parser",
    "// <snip>",
    "/* ... */",
    "/*\n * Existing code\n */",
    "{/* ... rest of the component ... */}",
  ])("is rejected when it reads %j", async (comment) => {
    expect(await problemsWith("a.tsx", around(...DROPPED), around(comment))).toEqual(atLine("a.tsx", 2));
  });

  it.each([
    ["a.js", "// ... existing code ..."],
    ["a.py", "# ... rest of the class ..."],
    ["a.py", "pass  # unchanged"],
    ["a.rs", "/// ... rest of the code unchanged ..."],
    ["a.rs", "//! The rest of the module is unchanged"],
    ["a.py", '"""... rest of the code unchanged ..."""'],
    ["a.go", "..."],
    ["a.js", "// Other values are unchanged"],
    ["a.go", "// ... other functions unchanged"],
    ["a.rs", "todo!() // same as before"],
    ["A.java", "// getters and setters omitted"],
    ["A.java", "void run() { /* unchanged */ }"],
    ["a.html", "<!-- rest of the page -->"],
    ["a.vue", "  // ... existing methods"],
    ["a.css", ".card { /* existing styles */ }"],
    ["a.yaml", "# ... other settings ..."],
    ["a.sql", "-- remaining definitions unchanged"],
    ["a.rst", "# ... rest of the document ..."],
    ["a.md", "[Rest of the document unchanged]"],
  ])("is rejected in %s as %j, with either line ending", async (path, comment) => {
    for (const ending of ["\n", "\r\n"]) {
      const before = around(...DROPPED).replaceAll("\n", ending);
      expect(await problemsWith(path, before, around(comment))).toEqual(atLine(path, 2));
    }
  });

  it.each([
    ["the file grows", around("// ... existing code ...", "a();", "b();", "c();", "d();"), 2],
    ["a stub follows it", around("// TODO: implement", "return null;"), 2],
    ["it ends the file", lines("start();", "// rest of the file"), 2],
    ["it starts the file", lines("// previous code", "finish();"), 1],
    [
      "an explanation comes first",
      around("// These calls set up the pool and then open the socket.", "// ... existing code"),
      3,
    ],
  ])("is rejected when %s", async (_, after, line) => {
    expect(await problemsWith("a.js", around(...DROPPED), after)).toEqual(atLine("a.js", line));
  });
});

it.each([
  ["// Other values are unchanged", []],
  ["// Numbers are left untouched", []],
  ["// Other checks are unchanged", atLine("a.js", 2)],
  ["// ... other values are unchanged", atLine("a.js", 2)],
])("judges %j above a return that stays", async (comment, problems) => {
  expect(await problemsWith("a.js", around(...DROPPED, "return x;"), around(comment, "return x;"))).toEqual(problems);
});

describe("an honest change", () => {
  it.each([
    ["a.js", "// The rest of the buffer is zeroed by the caller"],
    ["a.js", "// Other helpers live in util.js"],
    ["a.js", "// Wait for the remaining tests..."],
    ["a.js", "// ...and then flush"],
    ["a.js", "// ------------"],
    ["a.js", "// Keep existing settings\nmerge(old);"],
    ["a.js", "// other fields are unchanged\nreturn { ...state, a };"],
    ["a.js", "// remaining entries\nwhile (next()) take();"],
    ["a.js", "return input; // unchanged"],
    ["a.js", "// Only the first line is rewritten here, since callers expect\n// the other lines unchanged"],
    ["a.js", `// ... ${"word ".repeat(30)}`],
    ["a.js", `// ... ${"word ".repeat(80)}`],
    ["a.js", 'log("// ... existing code ...");'],
    ["a.ts", "const prompt = `\n// ... existing code ...\n`;"],
    ["a.py", 'PROMPT = """\n# ... existing code ...\n"""'],
    ["a.py", "# name omitted, as in @command(cls=Group, ...)"],
    ["a.go", "prompt := `\n// ... existing code ...\n`"],
    ["a.rs", "/// // ..."],
    ["a.rs", "/// // ... existing code ..."],
    ["a.rs", "/// The original source code"],
    ["a.py", "..."],
    ["a.py", 'send(\n"""... existing code ..."""\n)'],
    ["a.py", '"""The rest of the file."""'],
    ["a.jsx", "<b>\n...\n</b>"],
    ["a.js", "`\n...\n`"],
    ["A.java", 'String a = "/* unchanged */";'],
    ["a.md", "```js\n// ... existing code ...\n...\n```"],
    ["a.md", "[Other sections](other.md)"],
    ["a.rst", ".. code-block:: python\n\n    def run():\n        # ..."],
  ])("may shorten %s with %j", async (path, text) => {
    expect(await problemsWith(path, around(...DROPPED), around(text))).toEqual([]);
  });

  it.each([
    ["adds such a comment and drops nothing", around("one();"), around("// ... existing code ...", "one();")],
    ["keeps such a comment", around("// ...", ...DROPPED), around("// ...", "one();")],
    ["puts a heading after an edited line", around("one();"), around("two();", "// Existing tests")],
    ["drops code elsewhere", lines("a();", "b();", "c();", ...DROPPED), lines("// ...", "a();", "b();", "c();")],
    ["creates a file with such a comment", null, around("// ... existing code ...")],
  ])("passes when it %s", async (_, before, after) => {
    expect(await problemsWith("a.js", before, after)).toEqual([]);
  });
});
