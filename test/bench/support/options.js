import { parseArgs } from "node:util";

/** All of the harness's programs share their options, so that one can hand them to the next. */
export const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    smoke: { type: "boolean" },
    json: { type: "boolean" },
    list: { type: "boolean" },
    "no-rivals": { type: "boolean" },
    rounds: { type: "string" },
    keep: { type: "string" },
  },
});

export const size = (full, smoke) => (options.smoke ? smoke : full);
