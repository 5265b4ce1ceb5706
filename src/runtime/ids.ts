import { hash, randomUUID } from "node:crypto";

export const RUN_ID_LENGTH = 12;

export const newRunId = () => randomUUID().replace("-", "").slice(0, RUN_ID_LENGTH);

export const digestOf = (value: unknown) => hash("sha256", JSON.stringify(value)).slice(0, 16);

/** For a run that must start only once, however often it is asked for. */
export const runIdFor = (request: unknown) => digestOf(request).slice(0, RUN_ID_LENGTH);
