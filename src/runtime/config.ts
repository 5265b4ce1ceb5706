import * as v from "valibot";
import { Refusal } from "../refusal.ts";
import { closedObject, describeIssue } from "../review/schema-errors.ts";
import { parseDocument } from "./document.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/i;
const MAX_DURATION_DAYS = 20;

const DURATION_HELP = 'write a duration with its unit, such as "90s" or "30m".';
const duration = v.pipe(
  v.string(DURATION_HELP),
  v.trim(),
  v.regex(DURATION, DURATION_HELP),
  v.transform((text) => {
    const [, amount, unit = ""] = DURATION.exec(text) as RegExpExecArray;
    return Number(amount) * UNIT_MS[unit.toLowerCase() as keyof typeof UNIT_MS];
  }),
  // A timer set for much longer than this fires at once.
  v.check(
    (ms) => ms > 0 && ms <= MAX_DURATION_DAYS * UNIT_MS.d,
    `give more than nothing, and at most ${MAX_DURATION_DAYS}d.`,
  ),
);

// An empty command would pass without testing anything.
const command = v.pipe(
  v.string("write a shell command, in quotes if need be."),
  v.trim(),
  v.nonEmpty("the command is empty."),
);

const glob = v.pipe(
  v.string("write each glob as text, in quotes."),
  v.trim(),
  v.nonEmpty("a glob is empty."),
  v.check((text) => !text.startsWith("!"), 'a glob cannot start with "!". List what to keep out under "protect".'),
  v.check((text) => !/\\[\w*]/.test(text), 'separate folders with "/", not a backslash.'),
);
const globs = v.pipe(
  v.unknown(),
  v.transform((given) => [given].flat()),
  v.array(glob),
);

const amount = v.pipe(v.number("write a plain number."), v.minValue(0, "it cannot be negative."));

/** A key with no value is as good as absent. */
const optional = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );

const Config = closedObject({
  test: optional(command),
  setup: optional(command),
  lock: optional(command),
  allow: optional(globs),
  protect: optional(globs),
  unprotect: optional(globs),
  timeout: optional(duration),
  budget: optional(
    closedObject({ dollars: optional(amount), tokens: optional(amount), wallclock: optional(duration) }),
  ),
});

/** The keys of `planbound.yaml`. */
export interface Settings {
  readonly test?: string | undefined;
  readonly setup?: string | undefined;
  readonly lock?: string | undefined;
  readonly allow?: readonly string[] | undefined;
  readonly protect?: readonly string[] | undefined;
  readonly unprotect?: readonly string[] | undefined;
  readonly timeout?: string | undefined;
  readonly budget?: { readonly dollars?: number; readonly tokens?: number; readonly wallclock?: string } | undefined;
}

export type Config = v.InferOutput<typeof Config>;

function check(value: unknown, where: string): Config {
  const checked = v.safeParse(Config, value ?? {});
  if (!checked.success) throw new Refusal(`${where}: ${describeIssue(checked.issues[0])}`);
  return Object.fromEntries(Object.entries(checked.output).filter(([, given]) => given !== undefined));
}

/** The workspace's configuration file, with each key that the caller gives in place of its own. */
export async function loadConfig(files: ReadonlyMap<string, Uint8Array>, overrides: Settings): Promise<Config> {
  if (files.size > 1) throw new Refusal(`Both ${[...files.keys()].join(" and ")} exist. Keep only planbound.yaml.`);
  const [file] = files;
  return { ...(file && check(await parseDocument(file[1], file[0]), file[0])), ...check(overrides, "Bad option") };
}
