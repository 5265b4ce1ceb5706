import { parseEnv } from "node:util";
import { type Conceal, concealerOf, redact, separateCredentials } from "../process/credentials.ts";
import { SECRET_MASK } from "../review/source/secrets.ts";
import type { Commands } from "../stages/types.ts";
import type { Session } from "../workspace/types.ts";
import type { Config } from "./config.ts";

/** How a run keeps the user's credentials from commands, models and its own record. */
export interface Secrecy {
  /** The environment for commands. */
  readonly harmless: NodeJS.ProcessEnv;
  readonly conceal: Conceal;
  /** The commands as the record may hold them. */
  maskCommands(commands: Commands): Commands;
  /** The session, which is given masked commands and runs the real ones. */
  readonly session: Session;
}

export function secrecyFor(session: Session, config: Config, env: NodeJS.ProcessEnv): Secrecy {
  const keyNames = Object.values(config.agents ?? {}).flatMap(
    (preset) => ("apiKeyEnv" in preset && preset.apiKeyEnv) || [],
  );
  const { harmless, values } = separateCredentials(env, keyNames);
  const inFiles = session.environmentFiles.flatMap(
    (text) => separateCredentials(parseEnv(text) as NodeJS.ProcessEnv, keyNames).values,
  );
  const conceal = concealerOf([...values, ...inFiles]);

  const mask = (command: string | null) => command && redact(command, conceal);
  const real = new Map([config.test, config.setup, config.lock].map((command = "") => [mask(command), command]));
  function reveal<Command extends string | null>(command: Command): Command | string {
    if (!command?.includes(SECRET_MASK)) return command;
    const known = real.get(command);
    if (known) return known;
    throw new Error(`The command "${command}" held a credential, which was not stored. Put it in planbound.yaml.`);
  }
  const { lend } = session;

  return {
    harmless,
    conceal,
    maskCommands: ({ test, setup, lock, timeoutMs }) => ({
      test: mask(test),
      setup: mask(setup),
      lock: mask(lock),
      timeoutMs,
    }),
    session: {
      ...session,
      prepare: (job, signal) => session.prepare({ ...job, setup: reveal(job.setup) }, signal),
      run: (job, signal) => session.run({ ...job, command: reveal(job.command), setup: reveal(job.setup) }, signal),
      lend: lend && ((job, signal, work) => lend({ ...job, setup: reveal(job.setup) }, signal, work)),
    },
  };
}
