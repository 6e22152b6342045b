// @ts-check
// Fills the entry page, which the server sends for any address that a browser opens, with what is at that address.

import { keepSession, request } from "./session.js";

/**
 * Logs in if the page is that of a link, and shows what is at the address.
 * @returns {Promise<boolean>} whether the document is now one of the dashboard's pages
 */
export async function enter() {
  if (document.body.id !== "entry") return true; // a proxy has added the token
  const { session, refusal } = document.body.dataset;
  if (session || refusal) history.replaceState(null, "", "/");
  try {
    if (session) keepSession(session);
    const response = await request(location.href);
    if (response.headers.has("Openswarm-Page")) {
      showPage(await response.text());
      return true;
    }
    if (response.headers.get("Content-Type")?.startsWith("text/html")) showReport();
    else if (response.status === 401) showNotice("You are not logged in", refusal ?? "Run `openswarm dash` on the daemon's machine, and open the link that it gives.");
    else showText(await response.text());
  } catch (error) {
    showNotice("This page cannot be shown", `Check that OpenSwarm runs, and that the browser lets it store data. (${error})`);
  }
  return false;
}

/** @param {string} html */
function showPage(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  document.title = page.title;
  document.body.replaceWith(page.body);
  // The browser has tried to restore the scroll position while the page was still empty.
  if (history.state) scrollTo(0, history.state.scrollY);
  addEventListener("scrollend", () => history.replaceState({ scrollY }, ""));
}

/** Shows HTML that is not ours, which only a sandboxed frame may hold. */
function showReport() {
  const frame = Object.assign(document.createElement("iframe"), { className: "whole", title: "Report" });
  frame.sandbox.add("allow-scripts");
  frame.dataset.report = location.href;
  frame.src = "/report-frame";
  document.body.replaceChildren(frame);
}

/**
 * @param {string} heading
 * @param {string} text in which backticks mark commands
 */
function showNotice(heading, text) {
  const notice = /** @type {HTMLElement} */ (document.querySelector(".notice"));
  const parts = text.split("`").map((part, i) => (i % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part));
  notice.querySelector("h1")?.replaceChildren(heading);
  notice.querySelector("p")?.replaceChildren(...parts);
  notice.hidden = false;
}

/** @param {string} textContent */
function showText(textContent) {
  document.body.replaceChildren(Object.assign(document.createElement("pre"), { className: "whole", textContent }));
}
