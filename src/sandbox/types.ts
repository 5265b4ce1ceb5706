import type { View } from "./view.ts";

export interface Launch {
  readonly argv: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

export interface Wrapped {
  readonly argv: string[];
  readonly env: NodeJS.ProcessEnv;
}

/** What stays the same from one command to the next. */
export interface Enclosure {
  /** The system's sandboxing program. */
  readonly program: string;
  readonly view: View;
  /** The private home, by its real path. */
  readonly home: string;
  /** Holds the private home. Commands cannot reach the rest of it. */
  readonly stateDir: string;
}

/** One system's way to confine a command. */
export interface Backend {
  readonly program: string;
  /** What to tell a user who lacks the program. */
  adviseInstalling(path: readonly string[]): string;
  /** What to tell a user for whom the program failed with this output, if the cause is a known one. */
  diagnose(output: string): string | undefined;
  confine(enclosure: Enclosure, launch: Launch, network: boolean): Wrapped;
}
