// @ts-check
// Keeps the page that the server rendered up to date. Without this, it still shows and its forms still work.

const RETRY_MS = 1000;
/** The server sends something at least every five seconds. */
const SILENCE_MS = 12_000;
const MAX_LOG_PARTS = 2000;
const MAX_LOG_CHARS = 1_000_000;

/**
 * Makes the children of `old` those of `next`, and keeps the nodes that it can, so that focus, typed text, scrolling
 * and open sections stay as they are.
 * @param {Element} old
 * @param {ParentNode} next
 */
function morph(old, next) {
  const idOf = (/** @type {Node} */ node) => (node instanceof Element ? node.id : "");
  const wanted = new Set([...next.childNodes].map(idOf));
  for (const child of [...old.children]) {
    if (child.id && !wanted.has(child.id)) child.remove();
  }
  let current = old.firstChild;
  for (const node of [...next.childNodes]) {
    // Nodes are passed over rather than moved, since moving one takes its focus.
    const twin = [...old.children].find((child) => child.id !== "" && child.id === idOf(node));
    while (twin && current && current !== twin) {
      const passed = current;
      current = current.nextSibling;
      passed.remove();
    }
    if (!current || current.nodeName !== node.nodeName || idOf(current) !== idOf(node)) {
      old.insertBefore(node, current);
      continue;
    }
    if (current instanceof Element && node instanceof Element) {
      copyAttributes(current, node);
      morph(current, node);
    } else if (current.nodeValue !== node.nodeValue) {
      current.nodeValue = node.nodeValue;
    }
    current = current.nextSibling;
  }
  while (current) {
    const extra = current;
    current = current.nextSibling;
    if (!(extra instanceof Element && extra.matches(".error"))) extra.remove();
  }
}

/**
 * @param {Element} to
 * @param {Element} from
 */
function copyAttributes(to, from) {
  for (const name of new Set([...to.getAttributeNames(), ...from.getAttributeNames()])) {
    const value = from.getAttribute(name);
    if (name === "open" || value === to.getAttribute(name)) continue;
    if (value === null) to.removeAttribute(name);
    else to.setAttribute(name, value);
  }
}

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
 * @param {(event: MessageEvent<string>) => void} onMessage
 * @param {(connected: boolean) => void} onState
 */
function listen(address, onMessage, onState = () => {}) {
  /** @type {EventSource | undefined} */
  let source;
  let timer = 0;
  const later = (/** @type {() => void} */ act, /** @type {number} */ delay) => {
    clearTimeout(timer);
    timer = setTimeout(act, delay);
  };
  const lost = () => {
    source?.close();
    onState(false);
    later(open, RETRY_MS);
  };
  const heard = () => {
    onState(true);
    later(lost, SILENCE_MS);
  };
  const open = () => {
    source?.close();
    clearTimeout(timer);
    if (document.hidden) return;
    source = new EventSource(address());
    later(lost, SILENCE_MS);
    for (const kind of ["open", "alive", "message"]) source.addEventListener(kind, heard);
    source.addEventListener("message", onMessage);
    source.addEventListener("error", lost);
  };
  document.addEventListener("visibilitychange", open);
  window.addEventListener("beforeunload", () => {
    source?.close(); // leaving is no dropped connection
    later(open, RETRY_MS);
  });
  open();
}

function followPage() {
  const banner = /** @type {HTMLElement} */ (document.getElementById("connection"));
  listen(
    () => location.pathname + location.search,
    (event) => {
      for (const [id, html] of Object.entries(/** @type {Record<string, string>} */ (JSON.parse(event.data)))) {
        const next = Object.assign(document.createElement("template"), { innerHTML: html });
        morph(/** @type {HTMLElement} */ (document.getElementById(id)), next.content);
      }
      showTimes();
    },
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
      log.dataset.offset = event.lastEventId;
      log.append(text);
      for (held += text.length; log.firstChild && (held > MAX_LOG_CHARS || log.childNodes.length > MAX_LOG_PARTS); log.firstChild.remove()) {
        held -= log.firstChild.textContent?.length ?? 0;
      }
      if (follow.checked) toEnd();
    },
  );
}

/**
 * Sends a form without leaving the page, so that a refusal loses nothing that was typed.
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  if (form.dataset.sending || (button?.dataset.confirm && !confirm(button.dataset.confirm))) return;
  form.dataset.sending = "true";
  form.querySelector(".error")?.remove();
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  let problem = "";
  try {
    const response = await fetch(button?.getAttribute("formaction") ?? form.action, { method: "POST", body });
    if (response.redirected) location.assign(response.url);
    else if (response.ok) form.reset();
    else problem = await response.text();
  } catch {
    problem = "OpenSwarm cannot be reached. Try again once it is running.";
  }
  delete form.dataset.sending;
  if (problem) form.append(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: problem }));
}

document.addEventListener("submit", (event) => {
  if (event.target instanceof HTMLFormElement && event.target.method === "post") {
    event.preventDefault();
    submit(event.target, event.submitter);
  }
});
showTimes();
setInterval(showTimes, 1000);
followPage();
const log = document.getElementById("log");
if (log) followLog(log);
