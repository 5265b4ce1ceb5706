import { redact, separateCredentials } from "../process/credentials.ts";
import type { FailureKind, ModelResponse } from "./types.ts";

/** What is known of a failed call. Many programs give only prose. */
export interface Fault {
  readonly message: string;
  readonly status?: number | null | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly retryAfterMs?: number | undefined;
  /** Set where the message is no guide, as when it quotes a model or a file. */
  readonly kind?: FailureKind | undefined;
  /** The kind to assume when neither the status nor the message tells. It is "other" by default. */
  readonly presumed?: FailureKind | undefined;
}

export const BROKEN_STREAM: Fault = { message: "The stream ended before the reply did.", kind: "transient" };

const DAILY_LIMIT = /per.?day|daily (?:quota|limit)/i;
const NO_CREDIT = /insufficient.(?:quota|credits?|balance|funds)|credit.balance|out of credits|spend(?:ing)? limit/i;
const QUOTA = /current quota|quota exceeded|usage limit|hit your [\w ]{0,20}limit/i;
const LOGIN =
  /not logged in|\/login|(?:log|sign) in again|unauthori[sz]ed|unauthenticated|authentication.(?:error|failed)|auth method|(?:invalid|incorrect|missing|must specify).{0,30}api.?key|api.?key (?:is )?(?:not valid|invalid|missing|expired)/i;
const RATE_LIMIT = /rate.?limit|too many requests|resource.(?:has been )?exhausted/i;
const TRANSIENT =
  /overloaded|high demand|temporar|unavailable|server.error|time[d ]*out|disconnected|terminated|connection (?:error|closed|lost|reset|refused|failed)|socket|fetch failed|ECONN|EAI_AGAIN|mid-(?:stream|response)/i;

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function waitInHeaders(headers: Fault["headers"] = {}): number | undefined {
  const { "retry-after-ms": milliseconds = "", "retry-after": secondsOrDate = "" } = headers;
  const isNumber = (text: string) => /^\d+(?:\.\d+)?$/.test(text);
  if (isNumber(milliseconds)) return Number(milliseconds);
  if (isNumber(secondsOrDate)) return Number(secondsOrDate) * 1000;
  const date = secondsOrDate.endsWith("GMT") ? Date.parse(secondsOrDate) : Number.NaN;
  // The server's own date keeps a wrong local clock out of the sum.
  return Number.isNaN(date) ? undefined : Math.max(0, date - (Date.parse(headers.date ?? "") || Date.now()));
}

/** Reads OpenAI's "try again in 1m30s", and Google's "retry in 2.5s" and `"retryDelay": "2s"`. */
function waitInProse(message: string): number | undefined {
  const span = /(?:(?:try again|retry(?:ing)?) (?:in|after) |"retryDelay": ?")((?:\d+(?:\.\d+)?(?:ms|[smh]))+)/i;
  const parts = span.exec(message)?.[1]?.matchAll(/([\d.]+)(ms|[smh])/g);
  return parts && [...parts].reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

function kindOf({ message, status, presumed = "other" }: Fault, hasWait: boolean): FailureKind {
  if (status === 401) return "login";
  // Google words a per-minute limit exactly like a spent quota, but adds how long to wait.
  const isSpent = (status === 429 && DAILY_LIMIT.test(message)) || (QUOTA.test(message) && !hasWait);
  if (status === 402 || isSpent || NO_CREDIT.test(message)) return "quota";
  if (status === 429) return "rate-limit";
  if (status && (status >= 500 || status === 408 || status === 409)) return "transient";
  if (status === 403 || LOGIN.test(message)) return "login";
  if (status && status >= 300) return "other";
  if (RATE_LIMIT.test(message) || QUOTA.test(message)) return "rate-limit";
  return TRANSIENT.test(message) ? "transient" : presumed;
}

export function classify(fault: Fault): NonNullable<ModelResponse["failure"]> {
  const waitMs = waitInHeaders(fault.headers) ?? fault.retryAfterMs ?? waitInProse(fault.message);
  const kind = fault.kind ?? kindOf(fault, waitMs !== undefined);
  return waitMs === undefined ? { kind } : { kind, retryAfterMs: Math.ceil(waitMs) };
}

/** The response for a failed call. Servers and programs echo keys, so those in `env`, and `key`, are masked. */
export function failed(fault: Fault, env: NodeJS.ProcessEnv, key?: string): ModelResponse {
  const { conceal } = separateCredentials({ ...env, KEY_IN_USE: key });
  return { text: redact(fault.message, conceal), finish: "error", failure: classify(fault) };
}
