import * as v from "valibot";
import { CLIS, PROVIDERS, type Preset } from "../../models/types.ts";
import { Refusal } from "../../refusal.ts";
import { closedObject, nearest, suggest } from "../../schema/errors.ts";
import { amount, duration, flag, name, optional } from "../../schema/values.ts";

/** An entry of `agents`, as it is written. */
export type PresetSettings = Preset & { readonly timeout?: string; readonly readOnly?: boolean };

const oneOf = <const Options extends readonly string[]>(options: Options) =>
  v.pipe(
    // The schema for editors stops at the first transformation, so it is told the choices here.
    v.pipe(v.unknown(), v.metadata({ enum: options })),
    name,
    v.toLowerCase(),
    v.picklist(options, ({ input }) => `"${input}" is unknown. ${suggest(String(input), options)}`),
  );

/** YAML reads an argument such as 5 as a number. */
const word = v.pipe(
  v.union([v.string(), v.number()], "write each one as text."),
  v.transform((given) => String(given)),
);
const words = v.array(word, "write a list, such as [one, two].");

const shared = {
  timeout: optional(duration),
  readOnly: optional(flag),
  taskQueue: optional(name),
  prices: optional(closedObject({ input: amount, output: amount, cachedInput: optional(amount) })),
};

export const PRESET_KINDS = {
  cli: closedObject({
    cli: oneOf(CLIS),
    model: optional(name),
    approval: optional(oneOf(["edits", "commands"])),
    tools: optional(words),
    args: optional(words),
    ...shared,
  }),
  provider: closedObject({
    provider: oneOf(PROVIDERS),
    model: name,
    baseUrl: optional(name),
    apiKeyEnv: optional(
      v.pipe(name, v.regex(/^[A-Z_][A-Z\d_]*$/, "name the variable that holds the key, not the key.")),
    ),
    maxOutputTokens: optional(v.pipe(amount, v.integer("write a whole number."))),
    ...shared,
  }),
  command: closedObject({ command: name, args: optional(words), ...shared }),
};

/** The key that a preset has decides which others it may have, so an error speaks of the kind that was meant. */
export const PresetSchema = v.lazy((given) => {
  const kind = (["cli", "provider", "command"] as const).find((key) => key in Object(given));
  return kind ? PRESET_KINDS[kind] : v.never('give the agent a "cli", a "provider" or a "command".');
});

export type CheckedPreset = v.InferOutput<typeof PresetSchema>;

/** A preset from the configuration, or one that spells itself out: "claude", "codex/MODEL" or "anthropic/MODEL". */
export function findPreset(
  reference: string,
  configured: Readonly<Record<string, CheckedPreset>> = {},
  otherModel?: string,
): CheckedPreset {
  const named = Object.hasOwn(configured, reference) && configured[reference];
  if (named && otherModel === undefined) return named;
  if (named && "command" in named) throw new Refusal(`The agent "${reference}" is a command, which takes no "model".`);
  // Prices that were set for one model say nothing of another.
  if (named)
    return { ...named, model: otherModel as string, prices: named.model === otherModel ? named.prices : undefined };
  const [first = "", ...rest] = reference.split("/");
  const model = otherModel ?? (rest.join("/") || undefined);
  const cli = CLIS.find((known) => known === first);
  if (cli) return { cli, model };
  const provider = PROVIDERS.find((known) => known === first);
  if (provider && model) return { provider, model };
  if (provider) throw new Refusal(`The agent "${reference}" needs a model. Write it as "${provider}/MODEL".`);
  const meant = nearest(first, [...Object.keys(configured), ...CLIS, ...PROVIDERS]);
  const valid = [...Object.keys(configured), ...CLIS, ...PROVIDERS.map((known) => `${known}/MODEL`)].join(", ");
  const hint = `${meant ? `Did you mean "${meant}"? ` : ""}The valid ones are ${valid}.`;
  throw new Refusal(`There is no agent "${reference}". ${hint} Or define it under "agents" in planbound.yaml.`);
}

export function describePreset(preset: CheckedPreset): string {
  if ("command" in preset) return [preset.command, ...(preset.args ?? [])].join(" ");
  return ["cli" in preset ? preset.cli : preset.provider, preset.model].filter(Boolean).join("/");
}

/** One model is the same model through its maker's program or through its maker's API. */
export const modelOf = (description: string) => description.replace(/^\w[\w-]*\//, "");
