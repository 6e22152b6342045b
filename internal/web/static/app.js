// @ts-check
// Keeps the page that the server rendered up to date.

import { keepDrafts } from "./drafts.js";
import { enter } from "./entry.js";
import { morph } from "./morph.js";
import { noteForms, SETTLE_MS, takeOrders } from "./orders.js";
import { serveReports } from "./reports.js";
import { events, LoggedOut } from "./session.js";
import { showTimes } from "./times.js";

const RETRY_MS = 1000;
/** The server sends something at least every five seconds. */
const SILENCE_MS = 12_000;
const MAX_LOG_PARTS = 2000;
const MAX_LOG_CHARS = 1_000_000;

/** What the page says in each state of its connection. */
const CONNECTION = {
  live: "",
  lost: "The connection is lost, so this page may be out of date. It catches up by itself; if it does not, run openswarm dash.",
  loggedOut: "You are logged out, so this page is out of date and takes no orders. Run openswarm dash for a new link.",
};

/** @type {Map<string, string>} the HTML that the server last sent for each live block */
const blocks = new Map();

/**
 * Holds a stream open for as long as the page is in sight, since a browser allows a host only six connections.
 * @param {() => string} address where to go on from
 * @param {(event: import("./session.js").ServerEvent) => void} onMessage
 * @param {(state: keyof typeof CONNECTION) => void} onState
 */
function listen(address, onMessage, onState = () => {}) {
  let connection = new AbortController();
  let timer = 0;
  const later = (/** @type {() => void} */ act, /** @type {number} */ delay) => {
    clearTimeout(timer);
    timer = setTimeout(act, delay);
  };
  const lost = (/** @type {unknown} */ cause = undefined) => {
    connection.abort();
    onState(cause instanceof LoggedOut ? "loggedOut" : "lost");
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
        onState("live");
        later(lost, SILENCE_MS);
        if (event.data && !event.name) onMessage(event);
      }
    } catch (error) {
      if (!signal.aborted) lost(error); // a stream that breaks is opened again, like one that ends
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

/**
 * Returns a function that puts the focus back, if the element that has it now goes: on the nearest thing around it
 * that stays. The keyboard then goes on from there, and not from the top of the page.
 */
function holdFocus() {
  /** @type {HTMLElement[]} */
  const around = [];
  for (let at = document.activeElement; at instanceof HTMLElement && at !== document.body; at = at.parentElement) around.push(at);
  return () => {
    const place = around.find((element) => element.isConnected);
    if (!place || document.activeElement !== document.body) return;
    if (place.tabIndex < 0) place.tabIndex = -1;
    place.focus({ preventScroll: true });
  };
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
  const restoreFocus = holdFocus();
  for (const [id, html] of changed) {
    blocks.set(id, html);
    const next = Object.assign(document.createElement("template"), { innerHTML: html });
    morph(/** @type {HTMLElement} */ (document.getElementById(id)), next.content);
  }
  restoreFocus();
  showTimes();
  markLongTexts();
  noteForms();
  for (const [button, state] of buttons()) {
    if (before.get(button) !== state) button.animate({ opacity: [0.3, 1] }, SETTLE_MS);
  }
}

function followPage() {
  const banner = /** @type {HTMLElement} */ (document.getElementById("connection"));
  listen(
    () => location.pathname + location.search,
    (event) => show(Object.entries(/** @type {Record<string, string>} */ (JSON.parse(event.data)))),
    (state) => {
      banner.hidden = state === "live";
      if (banner.textContent !== CONNECTION[state]) banner.textContent = CONNECTION[state];
      document.body.dataset.live = String(state === "live");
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

takeOrders(() => show(blocks));
serveReports();
window.addEventListener("resize", markLongTexts);

if (await enter()) {
  const current = document.querySelector("#navigation [aria-current]");
  if (current instanceof HTMLElement) current.parentElement?.scrollTo(current.offsetLeft - innerWidth / 2, 0); // on a phone
  keepDrafts();
  showTimes();
  markLongTexts();
  noteForms();
  setInterval(showTimes, 1000);
  followPage();
  const log = document.getElementById("log");
  if (log) followLog(log);
}
