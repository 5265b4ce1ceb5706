import { useEffect, useState } from "preact/hooks";

/** The token leaves the address bar at once, so that it is in no bookmark and no screenshot. */
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", `/${location.hash}`);
}

const GONE = 'The viewer does not answer. Start it again with "planbound ui".';

async function request(path: string, { headers, ...init }: RequestInit): Promise<Response> {
  const Authorization = `Bearer ${localStorage.getItem("token")}`;
  const response = await fetch(`/api/${path}`, { ...init, headers: { ...headers, Authorization } }).catch(() => {
    throw new Error(GONE);
  });
  if (response.status >= 400) throw new Error((await response.json()).error);
  return response;
}

const polls = new EventTarget();

/** Steers a run, has every view look again, and gives the id of the run that goes on. */
export async function post(path: string, body: object = {}): Promise<string> {
  try {
    const headers = { "Content-Type": "application/json" };
    return (await (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json()).id;
  } finally {
    polls.dispatchEvent(new Event("now"));
  }
}

export interface Loaded<Data> {
  /** What was last received, which stays while another path is loading. */
  readonly data?: Data;
  readonly total?: number;
  readonly error?: string;
}

/** Loads a path, and again at each interval if one is given. */
export function useApi<Data>(path: string, intervalMs?: number): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data>>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let version = "";
    let isLoading = false;

    async function load(): Promise<void> {
      if (isLoading) return;
      isLoading = true;
      try {
        const response = await request(path, { signal, headers: { "If-None-Match": version } });
        if (response.status === 304) return;
        const data = await response.json();
        version = response.headers.get("ETag") ?? "";
        if (!signal.aborted) setLoaded({ data, total: Number(response.headers.get("X-Total-Count")) });
      } catch (error) {
        version = "";
        if (!signal.aborted) setLoaded((earlier) => ({ ...(intervalMs && earlier), error: (error as Error).message }));
      } finally {
        isLoading = false;
      }
    }

    void load();
    const timer = intervalMs && setInterval(() => document.hidden || load(), intervalMs);
    if (intervalMs) polls.addEventListener("now", load, { signal });
    return () => {
      clearInterval(timer);
      controller.abort();
    };
  }, [path, intervalMs]);
  return loaded;
}
