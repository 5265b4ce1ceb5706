import * as v from "valibot";
import { Refusal } from "../../refusal.ts";
import { checked } from "../../schema/checked.ts";
import { closedObject } from "../../schema/errors.ts";
import { amount, command, described, duration, flag, globs, name, optional, panel } from "../../schema/values.ts";
import { parseDocument } from "./document.ts";
import { PRESET_KINDS, PresetSchema, type PresetSettings } from "./presets.ts";

const DEFAULT_TIMEOUT_MS = 20 * 60_000;

const setting = <Schema extends v.GenericSchema>(schema: Schema, help: string) => described(optional(schema), help);

/** The parts with several forms are given, since a loader must pick the form that was meant, and an editor list them all. */
const configOf = <
  Preset extends v.GenericSchema,
  Binding extends v.GenericSchema,
  Globs extends v.GenericSchema,
  Temporal extends v.GenericSchema,
>(
  preset: Preset,
  binding: Binding,
  globs: Globs,
  temporal: Temporal,
) =>
  closedObject({
    agents: setting(v.record(v.string(), preset, "list each agent under its name."), "Presets, by name."),
    defaultAgent: setting(name, "A preset, claude, codex, gemini, opencode, or PROVIDER/MODEL."),
    steps: setting(
      v.record(v.string(), binding, "give each step the name of an agent."),
      "The agent of a step or role. A list is a panel of reviewers.",
    ),
    sandbox: setting(flag, "Whether commands run in a sandbox. By default they do with any real agent."),
    test: setting(command, "Must pass on exactly what is delivered. By default it is detected."),
    setup: setting(command, "Readies a clean checkout for the tests. It has the network."),
    lock: setting(command, "Regenerates lockfiles when a batch changes a manifest."),
    copy: setting(globs, "Globs of files that git ignores, to copy into each checkout."),
    allow: setting(globs, "Globs outside which nothing may change."),
    protect: setting(globs, "Globs inside which nothing may change."),
    unprotect: setting(globs, "Globs that lift the built-in protection of CI files, hooks and the like."),
    timeout: setting(duration, "The deadline of each command and each model call, such as 90s. By default, 20m."),
    budget: setting(
      closedObject({ dollars: optional(amount), tokens: optional(amount), wallclock: optional(duration) }),
      "Once one of these is passed, no further step or call starts.",
    ),
    temporal: setting(
      temporal,
      "Sends the command line's runs to a pool of workers, through the Temporal at HOST:PORT.",
    ),
  });

const TemporalSettings = closedObject({
  address: optional(name),
  namespace: optional(name),
  taskQueue: optional(name),
  remote: optional(name),
});

const TemporalAddress = v.pipe(
  name,
  v.transform((address): v.InferOutput<typeof TemporalSettings> => ({ address })),
);

const TemporalSwitch = v.pipe(
  v.boolean(),
  v.transform((isOn): v.InferOutput<typeof TemporalSettings> | undefined => (isOn ? {} : undefined)),
);

const Config = configOf(
  PresetSchema,
  v.lazy((given) => (Array.isArray(given) ? panel : name)),
  globs,
  v.lazy((given) =>
    typeof given === "object" ? TemporalSettings : typeof given === "boolean" ? TemporalSwitch : TemporalAddress,
  ),
);

export const CONFIG_FOR_EDITORS = configOf(
  v.union(Object.values(PRESET_KINDS)),
  v.union([name, panel]),
  v.union([name, v.array(name)]),
  v.union([name, v.boolean(), TemporalSettings]),
);

/** The keys of `planbound.yaml`, apart from those that give steps their agents. */
export interface Settings {
  readonly agents?: Readonly<Record<string, PresetSettings>> | undefined;
  readonly sandbox?: boolean | undefined;
  readonly test?: string | undefined;
  readonly setup?: string | undefined;
  readonly lock?: string | undefined;
  readonly copy?: readonly string[] | undefined;
  readonly allow?: readonly string[] | undefined;
  readonly protect?: readonly string[] | undefined;
  readonly unprotect?: readonly string[] | undefined;
  readonly timeout?: string | undefined;
  readonly budget?: { readonly dollars?: number; readonly tokens?: number; readonly wallclock?: string } | undefined;
}

type Checked = v.InferOutput<typeof Config>;
export type Config = Checked & { readonly timeout: number };

function check(value: unknown, where: string): Checked {
  if (Array.isArray(value))
    throw new Refusal(`${where} holds a list. Write keys and values, such as "test: npm test".`);
  const settings = checked(Config, value ?? {}, where);
  return Object.fromEntries(Object.entries(settings).filter(([, given]) => given !== undefined));
}

/** The workspace's configuration file, with each key that the caller gives in place of its own. */
export async function loadConfig(files: ReadonlyMap<string, Uint8Array>, overrides: Settings): Promise<Config> {
  if (files.size > 1) throw new Refusal(`Both ${[...files.keys()].join(" and ")} exist. Keep only planbound.yaml.`);
  const [file] = files;
  return {
    timeout: DEFAULT_TIMEOUT_MS,
    ...(file && check(await parseDocument(file[1], file[0]), file[0])),
    ...check(overrides, "Bad option"),
  };
}
