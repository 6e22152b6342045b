// @ts-check
// Serves the sandboxed frame that holds an operation's report, which can neither load nor open anything itself.

import { request } from "./session.js";

/**
 * Opens a link of the report in a new tab that has no way back to this one. Only a person's click does that, and only for
 * a web page other than the dashboard's own, for which the browser has a login.
 * @param {unknown} address
 */
function openLink(address) {
  const url = typeof address === "string" ? URL.parse(address) : null;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.origin === location.origin) return;
  if (navigator.userActivation.isActive) window.open(url, "_blank", "noopener,noreferrer");
}

export function serveReports() {
  window.addEventListener("message", async (event) => {
    const frame = document.querySelector("iframe");
    if (!frame?.dataset.report || event.source !== frame.contentWindow) return;
    openLink(event.data?.open);
    if (event.data?.wants !== "report") return;
    const response = await request(frame.dataset.report);
    frame.contentWindow?.postMessage(await response.text(), "*"); // a sandboxed frame has no origin to name
  });
}
