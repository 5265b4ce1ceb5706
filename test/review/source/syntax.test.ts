import * as fc from "fast-check";
import { expect, it } from "vitest";
import { GRAMMARS } from "../../../src/review/source/grammars.ts";
import { codeOnly, commentsIn, withoutComments } from "../../../src/review/source/syntax.ts";

const substitution = (code) => `$\{${code}}`;

it.each([
  ["javascript", "strings", String.raw`a("// no", '/* no */', "\" // no") // yes`, ["// yes"]],
  ["javascript", "nested templates", `\`${substitution("a({}) ? `//no` : '}'")} // no\` // yes`, ["// yes"]],
  ["javascript", "regular expressions", String.raw`a = /[/"]\/*/; // yes`, ["// yes"]],
  ["javascript", "division", "a = b / c; // yes / too", ["// yes / too"]],
  ["javascript", "JSX", "<p a={b}>Don't {/* yes */}</p>", ["/* yes */"]],
  ["javascript", "an unclosed string", 'a = "open\n// yes', ["// yes"]],
  ["javascript", "an unclosed regular expression", "a = /open\n// yes\nb = /open", ["// yes"]],
  ["javascript", "an unclosed template", "// yes\n`open\n// no", ["// yes"]],
  ["javascript", "an unclosed comment", "/* yes\ntoo", ["/* yes\ntoo"]],
  ["javascript", "CRLF", 'a = "b\\\r\n// no" // yes\r\n', ["// yes"]],
  ["python", "triple quotes", `"""\n# no "\n""" + '''\n# no''' + '#' # yes`, ["# yes"]],
  ["go", "raw strings and runes", "a := `\\` + `\n// no`; b := '\"' // yes", ["// yes"]],
  ["rust", "raw strings and lifetimes", `fn a<'a>() { r#""// no"#; br"\\"; '"' } // yes`, ["// yes"]],
  ["java", "text blocks", 'a = """\n// no\n"""; /* yes */', ["/* yes */"]],
  [
    "markup",
    "scripts and styles",
    "<a href=//no><!-- yes -->\n// too\na { /* also */ }",
    ["<!-- yes -->", "// too", "/* also */"],
  ],
  ["markdown", "code", "````\n```\n<!-- no -->\n````\n`<!-- no -->` <!-- yes -->", ["<!-- yes -->"]],
  ["toml", "strings", `a = ['''\\''', '''\n# no'''', '\\', "#", """\n# no""""] # yes\n'''# no`, ["# yes"]],
  [
    "rst",
    "examples",
    "As in::\n\n  # no\n\n.. note::\n\n  .. code:: sh\n\n    # no\n  # yes\n\nOr::\n\n  # no",
    ["  # yes"],
  ],
  ["other", "options and globs", "run src/* \\\n  --no\n/*\n# yes\n-- too", ["# yes", "-- too"]],
])("finds the comments of %s among %s", (language, _, text, comments) => {
  expect(commentsIn(text, language).map(({ text }) => text)).toEqual(comments);
});

it("keeps every offset and line when it blanks text", async () => {
  const unit = fc.constantFrom(..."\"'`/*#\\\n\r {}[]$ar", "<!--", "-->", "é");
  const breaks = (text) => Array.from(text.matchAll(/\n/g), ({ index }) => index);
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 60 }), fc.constantFrom(...Object.keys(GRAMMARS)), (text, language) => {
      expect(codeOnly(text, language)).toHaveLength(text.length);
      expect(breaks(withoutComments(text, language))).toEqual(breaks(text));
    }),
  );
});

it.each([
  ["javascript", "a = /", "a"],
  ["python", '"""', "a"],
  ["rust", '"', "\\a"],
])("reads a token of five million characters in %s", (language, opening, unit) => {
  const text = opening + unit.repeat(5e6 / unit.length);
  expect(codeOnly(text, language).endsWith('"'.repeat(5e6))).toBe(true);
});
