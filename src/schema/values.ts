import * as v from "valibot";

// The kinds of value that users write, each with an error that says what to write instead.

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/i;
const MAX_DURATION_DAYS = 20;

const DURATION_HELP = 'write a duration with its unit, such as "90s" or "30m".';
export const duration = v.pipe(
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
export const command = v.pipe(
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
export const globs = v.pipe(
  v.unknown(),
  v.transform((given) => [given].flat()),
  v.array(glob),
);

export const amount = v.pipe(v.number("write a plain number."), v.minValue(0, "it cannot be negative."));

/** A key with no value is as good as absent. */
export const optional = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.optional(
    v.pipe(
      v.nullable(schema),
      v.transform((value) => value ?? undefined),
    ),
  );

export const name = v.pipe(v.string("write it as text, in quotes if need be."), v.trim(), v.nonEmpty("it is empty."));

export const flag = v.boolean("write true or false.");

const MAX_PANEL = 16;

export const panel = v.pipe(
  v.array(name, "write a list of agents, such as [claude, codex]."),
  v.nonEmpty("name at least one agent."),
  v.maxLength(MAX_PANEL, `a panel may have ${MAX_PANEL} members.`),
  v.check((names) => new Set(names).size === names.length, "an agent is named twice."),
);

export const count = v.pipe(v.number("write a whole number."), v.integer("write a whole number."), v.minValue(0));

/** With the text that a JSON Schema shows for it. */
export const described = <Schema extends v.GenericSchema>(schema: Schema, text: string) =>
  v.pipe(schema, v.description(text));
