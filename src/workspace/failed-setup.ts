import type { CommandResult } from "./types.ts";

/** What a job reports when its setup failed, so that its own command never ran. */
export const afterFailedSetup = ({ exitCode, output }: CommandResult) => ({
  exitCode,
  output: `The setup command failed.\n${output}`,
  files: new Map<string, Uint8Array>(),
});

/** A step's command has no result then, not even one to record, so its step fails. */
export function throwFailedSetup(failure: CommandResult): never {
  throw new Error(afterFailedSetup(failure).output);
}
