// @ts-check
// Makes the dashboard's requests. The session is in localStorage, which no other port can read or write.

const STORAGE_KEY = "openswarm-session";
const SESSION_HEADER = "Openswarm-Session";

/** @typedef {{name: string, id: string, data: string}} ServerEvent A field that the server left out is empty. */

/** The server does not take the session: it has expired, or the token has been changed. */
export class LoggedOut extends Error {}

/** @param {string} session */
export function keepSession(session) {
  localStorage.setItem(STORAGE_KEY, session);
}

/**
 * Is `fetch` with the session. It refuses any address or redirect that leads to another origin.
 * @param {string} address
 * @param {Omit<RequestInit, "headers"> & {headers?: Record<string, string>}} options
 */
export function request(address, options = {}) {
  const headers = { ...options.headers, [SESSION_HEADER]: localStorage.getItem(STORAGE_KEY) ?? "" };
  return fetch(address, { ...options, headers, mode: "same-origin" });
}

/**
 * Yields the events of a stream until it ends. EventSource cannot be used, since it sends no header.
 * @param {string} address
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<ServerEvent>}
 */
export async function* events(address, signal) {
  const response = await request(address, { signal, headers: { Accept: "text/event-stream" } });
  if (response.status === 401) throw new LoggedOut();
  if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reader.read();
    if (done) return;
    const texts = (unfinished + value).split("\n\n");
    unfinished = texts.pop() ?? "";
    for (const text of texts) {
      const lines = text.split("\n");
      const field = (/** @type {string} */ label) => lines.find((line) => line.startsWith(label))?.slice(label.length) ?? "";
      yield { name: field("event: "), id: field("id: "), data: field("data: ") };
    }
  }
}
