// @ts-check
// Keeps the page that the server rendered up to date.

import { keepDrafts } from "./drafts.js";
import { enter } from "./entry.js";
import { morph } from "./morph.js";
import { events, request } from "./session.js";

const RETRY_MS = 1000;
/** The server sends something at least every five seconds. */
const SILENCE_MS = 12_000;
/** Longer than a double click, and than a hand takes to stop. */
const SETTLE_MS = 600;
const MAX_LOG_PARTS = 2000;
const MAX_LOG_CHARS = 1_000_000;

/** @type {Map<string, string>} the HTML that the server last sent for each live block */
const blocks = new Map();
/** @type {WeakMap<Element, string>} the version of a task's text that each approval's form has shown */
const shownVersions = new WeakMap();
/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

/**
 * @param {number} seconds
 * @returns {string} its two largest units, such as "3m 20s"
 */
function span(seconds) {
  const [days, hours, minutes] = [Math.floor(seconds / 86400), Math.floor(seconds / 3600) % 24, Math.floor(seconds / 60) % 60];
  if (days) return `${days}d ${hours}h`;
  if (hours) return `${hours}h ${minutes}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const ahead = at.getTime() > Date.now();
    const seconds = Math.floor(Math.abs(at.getTime() - Date.now()) / 1000);
    const rough = seconds < 3600 ? span(seconds).split(" ")[0] : span(seconds);
    const relative = ahead ? `in ${rough}` : seconds < 60 ? "just now" : `${rough} ago`;
    const text = time.dataset.shows === "span" ? span(seconds) : relative;
    if (time.textContent !== text) [time.textContent, time.title] = [text, at.toLocaleString()];
  }
}

/**
 * Holds a stream open for as long as the page is in sight, since a browser allows a host only six connections.
 * @param {() => string} address where to go on from
 * @param {(event: import("./session.js").ServerEvent) => void} onMessage
 * @param {(connected: boolean) => void} onState
 */
function listen(address, onMessage, onState = () => {}) {
  let connection = new AbortController();
  let timer = 0;
  const later = (/** @type {() => void} */ act, /** @type {number} */ delay) => {
    clearTimeout(timer);
    timer = setTimeout(act, delay);
  };
  const lost = () => {
    connection.abort();
    onState(false);
    later(open, RETRY_MS);
  };
  const open = async () => {
    connection.abort();
    clearTimeout(timer);
    if (document.hidden) return;
    connection = new AbortController();
    const { signal } = connection;
    later(lost, SILENCE_MS);
    try {
      for await (const event of events(address(), signal)) {
        if (signal.aborted) return;
        onState(true);
        later(lost, SILENCE_MS);
        if (event.data && !event.name) onMessage(event);
      }
    } catch {
      // A stream that breaks is opened again, like one that ends.
    }
    if (!signal.aborted) lost();
  };
  document.addEventListener("visibilitychange", open);
  window.addEventListener("beforeunload", () => {
    connection.abort(); // leaving is no dropped connection
    later(open, RETRY_MS);
  });
  open();
}

/** @returns {Map<Element, string>} where each button for an order is on the screen, and what it does */
function buttons() {
  const all = /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll("form[method=post] button"));
  return new Map([...all].map((button) => [button, `${Math.round(button.getBoundingClientRect().top)} ${button.formAction}`]));
}

function noteVersions() {
  for (const input of document.querySelectorAll("input[name=version]")) {
    if (!shownVersions.has(input)) shownVersions.set(input, input.getAttribute("value") ?? "");
  }
}

/** Where scroll bars are hidden, a text that is cut off between two lines would look whole. */
function markLongTexts() {
  for (const box of document.querySelectorAll(".asked")) box.classList.toggle("long", box.scrollHeight > box.clientHeight);
}

/**
 * Brings blocks up to date. A button that has come, moved or changed fades in, and takes no order until it has.
 * @param {Iterable<[id: string, html: string]>} changed
 */
function show(changed) {
  const before = buttons();
  for (const [id, html] of changed) {
    blocks.set(id, html);
    const next = Object.assign(document.createElement("template"), { innerHTML: html });
    morph(/** @type {HTMLElement} */ (document.getElementById(id)), next.content);
  }
  showTimes();
  markLongTexts();
  noteVersions();
  for (const [button, state] of buttons()) {
    if (before.get(button) !== state) button.animate({ opacity: [0.3, 1] }, SETTLE_MS);
  }
}

function followPage() {
  const banner = /** @type {HTMLElement} */ (document.getElementById("connection"));
  listen(
    () => location.pathname + location.search,
    (event) => show(Object.entries(/** @type {Record<string, string>} */ (JSON.parse(event.data)))),
    (connected) => {
      banner.hidden = connected;
      banner.textContent = connected ? "" : "The connection is lost, so this page may be out of date. It catches up by itself; if it does not, run openswarm dash.";
      document.body.dataset.live = String(connected);
    },
  );
}

/** @param {HTMLElement} log */
function followLog(log) {
  const toEnd = () => log.scrollTo({ top: log.scrollHeight });
  const follow = document.querySelector("input#follow");
  toEnd();
  if (!(follow instanceof HTMLInputElement)) return;
  follow.addEventListener("change", () => follow.checked && toEnd());
  log.addEventListener("scroll", () => (follow.checked = log.scrollHeight - log.scrollTop - log.clientHeight < 40));
  let held = log.textContent?.length ?? 0;
  listen(
    () => `${log.dataset.stream}?offset=${log.dataset.offset}`,
    (event) => {
      /** @type {string} */
      const text = JSON.parse(event.data);
      log.dataset.offset = event.id;
      log.append(text);
      for (held += text.length; log.firstChild && (held > MAX_LOG_CHARS || log.childNodes.length > MAX_LOG_PARTS); log.firstChild.remove()) {
        held -= log.firstChild.textContent?.length ?? 0;
      }
      if (follow.checked) toEnd();
    },
  );
}

/**
 * Finds a file that the server would refuse, but only after all of it had been sent.
 * @param {HTMLFormElement} form
 * @returns {File | undefined}
 */
function oversizedFile(form) {
  const input = form.querySelector("input[type=file]");
  if (!(input instanceof HTMLInputElement)) return undefined;
  return [...(input.files ?? [])].find((file) => file.size > Number(input.dataset.maxBytes));
}

/**
 * Sends a form without leaving the page, so that a refusal loses nothing that was typed.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  const complain = (/** @type {string} */ textContent) =>
    form.append(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent }));
  if (sending.has(form)) return;
  form.querySelector(".error")?.remove();
  if (button?.getAnimations().length) {
    complain("Nothing was done, since the page had just changed here. If you meant this, press it again.");
    return;
  }
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  const oversized = oversizedFile(form);
  if (oversized) {
    complain(`${oversized.name} is over the limit. Attach a smaller file, or only the part that matters.`);
    return;
  }
  const data = new FormData(form);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  // A text may have changed unnoticed. The refusal says so, and the next approval is for the new one.
  const version = form.querySelector("input[name=version]");
  if (version) body.set("version", shownVersions.get(version) ?? "");
  sending.add(form);
  try {
    const response = await request(button?.getAttribute("formaction") ?? form.action, { method: "POST", body });
    if (response.ok) form.reset();
    else complain(await response.text());
    if (version) shownVersions.delete(version);
    show(blocks); // typed text may have kept the form on the page
    if (response.redirected) location.assign(response.url);
  } catch {
    complain("OpenSwarm cannot be reached. Try again once it is running.");
  }
  sending.delete(form);
}

document.addEventListener("submit", (event) => {
  if (event.target instanceof HTMLFormElement && event.target.method === "post") {
    event.preventDefault();
    submit(event.target, event.submitter);
  }
});
document.addEventListener("focusout", (event) => {
  if (event.target instanceof HTMLTextAreaElement && event.target.value === "") setTimeout(() => show(blocks));
});
window.addEventListener("resize", markLongTexts);
window.addEventListener("message", async (event) => {
  const frame = document.querySelector("iframe");
  if (!frame?.dataset.report || event.source !== frame.contentWindow || event.data?.wants !== "report") return;
  const response = await request(frame.dataset.report);
  frame.contentWindow?.postMessage(await response.text(), "*"); // a sandboxed frame has no origin to name
});

if (await enter()) {
  keepDrafts();
  showTimes();
  markLongTexts();
  noteVersions();
  setInterval(showTimes, 1000);
  followPage();
  const log = document.getElementById("log");
  if (log) followLog(log);
}
