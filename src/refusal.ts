/** Bad input, found before anything ran or changed. The message names the cause and the next step. */
export class Refusal extends Error {
  override readonly name = "Refusal";
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
