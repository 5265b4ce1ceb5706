import type { AnyFlow, Flow, FlowBody, FlowHeader } from "./types.ts";

/** A workflow that is a program. Its body must make the same calls whenever it is given the same results. */
export function flow<Input = unknown, Output = unknown>(
  name: string,
  body: FlowBody<Input, Output>,
): Flow<Input, Output>;
export function flow<Input = unknown, Output = unknown>(
  name: string,
  header: FlowHeader,
  body: FlowBody<Input, Output>,
): Flow<Input, Output>;
export function flow(name: string, ...rest: [AnyFlow["body"]] | [FlowHeader, AnyFlow["body"]]): AnyFlow {
  const [header, body] = rest.length === 1 ? [{}, ...rest] : rest;
  return { name, header, body };
}

export const isFlow = (value: unknown): value is AnyFlow =>
  typeof Object(value).name === "string" && typeof Object(value).body === "function";
