import { Refusal } from "../refusal.ts";

export const located = (source: string, line: number, message: string) => `${source}:${line}: ${message}`;

export const faultAt = (source: string, line: number, message: string) => new Refusal(located(source, line, message));
