import * as v from "valibot";
import { Refusal } from "../refusal.ts";
import { amount, command, duration, flag, globs, name, optional, panel } from "../review/config-values.ts";
import { closedObject, describeIssue } from "../review/schema-errors.ts";
import { parseDocument } from "./document.ts";
import { PresetSchema, type PresetSettings } from "./presets.ts";

const DEFAULT_TIMEOUT_MS = 20 * 60_000;

const binding = v.lazy((given) => (Array.isArray(given) ? panel : name));

const Config = closedObject({
  agents: optional(v.record(v.string(), PresetSchema, "list each agent under its name.")),
  defaultAgent: optional(name),
  steps: optional(v.record(v.string(), binding, "give each step the name of an agent.")),
  sandbox: optional(flag),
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

/** The keys of `planbound.yaml`, apart from those that give steps their agents. */
export interface Settings {
  readonly agents?: Readonly<Record<string, PresetSettings>> | undefined;
  readonly sandbox?: boolean | undefined;
  readonly test?: string | undefined;
  readonly setup?: string | undefined;
  readonly lock?: string | undefined;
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
  const checked = v.safeParse(Config, value ?? {});
  if (!checked.success) throw new Refusal(`${where}: ${describeIssue(checked.issues[0])}`);
  return Object.fromEntries(Object.entries(checked.output).filter(([, given]) => given !== undefined));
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
