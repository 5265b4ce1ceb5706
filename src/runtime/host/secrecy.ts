import { parseEnv } from "node:util";
import type { StepSpec } from "../../kernel/types.ts";
import { type Conceal, concealerOf, redact, separateCredentials } from "../../process/credentials.ts";
import { SECRET_MASK } from "../../review/source/secrets.ts";
import { readConfigs, readEnvironmentFiles } from "../../workspace/project.ts";
import type { Session } from "../../workspace/types.ts";
import { type Config, loadConfig } from "../settings/config.ts";

/** How a run keeps the user's credentials from commands, models and its own record. */
export interface Secrecy {
  /** The environment for commands. */
  readonly harmless: NodeJS.ProcessEnv;
  /** Masks the values of the user's own credentials, which need not look like any. */
  readonly conceal: Conceal;
  /** Any JSON, a command, or a step, as the record may hold it. */
  readonly mask: <Value>(value: Value) => Value;
  readonly maskCommand: (command: string | null) => string | null;
  readonly maskStep: (step: StepSpec) => StepSpec;
  /** The session, which is given masked commands and runs the real ones. */
  readonly session: Session;
}

const SETTING = /^[\s{,]*"?([\w.-]{1,100})"?\s*[:=]\s*["']?([^\s"',]+)/gm;

/** The names and values in an environment file, and those that start a line of JSON, YAML or an INI file. */
const settingsIn = (text: string): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(
    Array.from(text.matchAll(SETTING), ([, name = "", value]) => [name.replace(/[.-]/g, "_"), value]),
  ),
  ...parseEnv(text),
});

const keyNamesIn = ({ agents = {} }: Pick<Config, "agents">) =>
  Object.values(agents).flatMap((preset) => ("apiKeyEnv" in preset && preset.apiKeyEnv) || []);

const credentialsIn = (texts: readonly string[], keyNames: readonly string[]) =>
  texts.flatMap((text) => separateCredentials(settingsIn(text), keyNames).values);

/** For showing a repository's content outside any run. A broken configuration must not hide the runs made before it. */
export async function concealerAt(root: string): Promise<Conceal> {
  const keyNames = await loadConfig(readConfigs(root), {}).then(keyNamesIn, () => []);
  const inFiles = credentialsIn(readEnvironmentFiles(root), keyNames);
  return concealerOf([...separateCredentials(process.env, keyNames).values, ...inFiles]);
}

export function secrecyFor(session: Session, config: Config, env: NodeJS.ProcessEnv): Secrecy {
  const keyNames = keyNamesIn(config);
  const { harmless, values } = separateCredentials(env, keyNames);
  const known = [...values];
  let conceal: Conceal = (text) => text;
  function learn(texts: readonly string[]): void {
    known.push(...credentialsIn(texts, keyNames));
    conceal = concealerOf(known);
  }
  learn(session.environmentFiles);

  const real = new Map<string, string>();
  function maskCommand(command: string | null): string | null {
    if (command === null || real.has(command)) return command;
    let masked = redact(command, conceal);
    if (!masked.includes(SECRET_MASK)) return masked;
    // Two commands that differ only in their credentials must not become one.
    while ((real.get(masked) ?? command) !== command) masked += " ";
    real.set(masked, command);
    return masked;
  }
  function reveal<Command extends string | null>(command: Command): Command | string {
    if (!command?.includes(SECRET_MASK)) return command;
    const original = real.get(command);
    if (original) return original;
    throw new Error(`The command "${command}" held a credential, which was not stored. Put it in planbound.yaml.`);
  }
  for (const command of [config.test, config.setup, config.lock]) maskCommand(command ?? null);

  const masking = (maskUnder: (key: string, text: string) => string | null) => (value: unknown) =>
    JSON.parse(JSON.stringify(value), (key, part) => {
      if (typeof part === "string") return maskUnder(key, part);
      const isRecord = part?.constructor === Object && Object.keys(part).some((name) => conceal(name) !== name);
      return isRecord ? Object.fromEntries(Object.entries(part).map(([name, held]) => [conceal(name), held])) : part;
    });
  const { lend } = session;

  return {
    harmless,
    conceal: (text, already) => conceal(text, already),
    mask: masking((_, text) => redact(text, conceal)),
    maskCommand,
    maskStep: masking((key, text) => (key === "command" ? maskCommand(text) : redact(text, conceal))),
    session: {
      ...session,
      async confine(terms) {
        const copied = await session.confine(terms);
        learn(copied.map((path) => Buffer.from(session.readFile(path) ?? []).toString()));
        return copied;
      },
      prepare: (job, signal) => session.prepare({ ...job, setup: reveal(job.setup) }, signal),
      run: (job, signal) => session.run({ ...job, command: reveal(job.command), setup: reveal(job.setup) }, signal),
      execute: (job, signal) =>
        session.execute({ ...job, command: reveal(job.command), setup: reveal(job.setup) }, signal),
      lend: lend && ((job, signal, work) => lend({ ...job, setup: reveal(job.setup) }, signal, work)),
    },
  };
}
