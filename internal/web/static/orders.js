// @ts-check
// Sends a page's forms without leaving it, so that a refusal loses nothing that was typed, and a repeat does no harm.

import { request } from "./session.js";

/** Longer than a double click, and than a hand takes to stop. */
export const SETTLE_MS = 600;
/** A refusal and the change that has caused it reach the page in either order, within this time. */
const REFUSAL_LAG_MS = 3000;
const UNANSWERED_KEY = "openswarm-unanswered";

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();
/** @type {WeakMap<Element, {at: number, state: string | undefined}>} when each error came, and how its form then stood */
const errors = new WeakMap();
/** @type {{form?: HTMLFormElement, at: number}} */
let lastDone = { at: -Infinity };

/**
 * A form's version stands for the text or the question that its orders are about. What is sent is the version that the
 * person has had before them, which the script keeps in `data-seen` while the server changes the value.
 * @param {ParentNode} within
 */
const versionIn = (within) => /** @type {HTMLInputElement | null} */ (within.querySelector("input[name=version]"));

/** Notes what the forms show, and removes each error whose form has moved on since. Call it after each change. */
export function noteForms() {
  for (const form of document.forms) {
    const version = versionIn(form);
    if (version) version.dataset.seen ??= version.value;
    const error = form.querySelector(".error");
    const known = error && errors.get(error);
    if (!known || known.state === form.dataset.state) continue;
    if (performance.now() - known.at > REFUSAL_LAG_MS) error.remove();
    known.state = form.dataset.state;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {string} textContent
 */
function complain(form, textContent) {
  const error = Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent });
  errors.set(error, { at: performance.now(), state: form.dataset.state });
  form.append(error);
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {string | undefined} why the form is not to be sent
 */
function objection(form, button) {
  const isByEnter = document.activeElement instanceof HTMLInputElement && document.activeElement.form === form; // which cannot miss
  if (!isByEnter && button?.getAnimations().length) return "Nothing was done, since the page had just changed here. If you meant this, press it again.";
  const words = form.querySelector("textarea")?.value.trim();
  if (button?.dataset.words === "needed" && !words) return "That needs your words. Type them in the box.";
  if (button?.dataset.words === "refused" && words) return "That button takes no words. Empty the box, or use the one that passes them on.";
  // The server would refuse such a file too, but only after all of it had been sent.
  const input = /** @type {HTMLInputElement | null} */ (form.querySelector("input[type=file]"));
  const oversized = [...(input?.files ?? [])].find((file) => file.size > Number(input?.dataset.maxBytes));
  return oversized && `${oversized.name} is over the limit. Attach a smaller file, or only the part that matters.`;
}

/**
 * Returns the key by which the server knows a repeat. An order that has had no answer keeps its key, also over a reload.
 * @param {string} address
 * @param {FormData} data
 */
function keyFor(address, data) {
  const order = JSON.stringify([address, ...[...data].map(([name, value]) => [name, value instanceof File ? value.name : value])]);
  /** @type {{order?: string, key?: string}} */
  const unanswered = JSON.parse(sessionStorage.getItem(UNANSWERED_KEY) ?? "{}");
  const key = (unanswered.order === order && unanswered.key) || crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(UNANSWERED_KEY, JSON.stringify({ order, key }));
  return key;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @param {() => void} refresh
 */
async function submit(form, button, refresh) {
  if (sending.has(form)) return;
  form.querySelector(".error")?.remove();
  const refusal = objection(form, button);
  if (refusal) return complain(form, refusal);
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;

  const address = button?.getAttribute("formaction") ?? form.action;
  const data = new FormData(form);
  const version = versionIn(form);
  if (version) data.set("version", version.dataset.seen ?? version.value);
  const ignoresWords = form.matches(".main") && !button?.dataset.words;
  if (ignoresWords) data.delete("text");
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  sending.add(form);
  try {
    const response = await request(address, { method: "POST", body, headers: { "Idempotency-Key": keyFor(address, data) } });
    if (response.status < 500) sessionStorage.removeItem(UNANSWERED_KEY); // else a proxy may only have lost the reply
    if (response.ok) lastDone = { form, at: performance.now() };
    else complain(form, await response.text());
    if (response.ok && !ignoresWords) form.reset();
    delete version?.dataset.seen; // a refusal has said that it has changed, so the next order is for the new one
    refresh(); // typed text may have kept the form on the page
    if (response.redirected) location.assign(response.url);
  } catch {
    complain(form, "No reply came from OpenSwarm. Press it again once that is running; nothing is done twice.");
  }
  sending.delete(form);
}

/**
 * Drops the second half of a double click, whichever button has come under the pointer.
 * @param {MouseEvent} event
 */
function dropEcho(event) {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (!button?.form) return;
  const followsOrder = performance.now() - lastDone.at < SETTLE_MS;
  const isEcho = event.detail > 1 || button.form === lastDone.form || button.getAnimations().length > 0;
  if ((followsOrder && isEcho) || (event.detail > 1 && button.form.method === "post")) event.preventDefault();
}

/** @param {() => void} refresh brings the page back to what the server has last sent */
export function takeOrders(refresh) {
  document.addEventListener("click", dropEcho);
  document.addEventListener("submit", (event) => {
    if (event.target instanceof HTMLFormElement && event.target.method === "post") {
      event.preventDefault();
      submit(event.target, event.submitter, refresh);
    }
  });
  document.addEventListener("beforeinput", (event) => {
    const field = event.target;
    if (!(field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement) || !field.form) return;
    field.form.querySelector(".error")?.remove();
    const version = versionIn(field.form);
    if (version && field.value === "") version.dataset.seen = version.value; // an answer is to what was shown as it began
  });
  document.addEventListener("reset", () => setTimeout(refresh));
  document.addEventListener("focusout", (event) => {
    if (event.target instanceof HTMLTextAreaElement && event.target.value === "") setTimeout(refresh);
  });
}
