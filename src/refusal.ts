/** Bad input, found before anything ran or changed. The message names the cause and the next step. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A system error goes on to name the call and the path, which the user needs no more than once. */
export const badPath = (verb: "read" | "write", path: string, error: unknown) =>
  new Refusal(`Cannot ${verb} ${path} (${messageOf(error).split(",")[0]}). Check the path.`);

export const located = (source: string, line: number, message: string) => `${source}:${line}: ${message}`;

export const faultAt = (source: string, line: number, message: string) => new Refusal(located(source, line, message));
