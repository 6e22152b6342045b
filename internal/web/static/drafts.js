// @ts-check
// Keeps what is typed into a page's forms for Back, Forward and a reload. The browser cannot, since the forms
// arrive after the page has loaded. A draft is in sessionStorage, which belongs to one tab and one port.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

const FIELDS = "form[method=post] :is(textarea, select, input:not([type]), input[type=text])";

/** @returns {Field[]} */
const fields = () => [.../** @type {NodeListOf<Field>} */ (document.querySelectorAll(FIELDS))];

/** @param {Field} field */
const nameOf = (field) => `${field.form?.getAttribute("action")} ${field.name}`;

/** @param {Field} field */
const isEdited = (field) =>
  field instanceof HTMLSelectElement ? field.selectedIndex > 0 : field.value !== field.defaultValue;

/** Restores the page's draft, and saves it when the page is left. A form that was sent is empty by then. */
export function keepDrafts() {
  const key = `openswarm-draft ${location.pathname}`;
  /** @type {Record<string, string>} */
  const draft = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  for (const field of fields()) field.value = draft[nameOf(field)] ?? field.value;
  addEventListener("pagehide", () => {
    const edits = fields().filter(isEdited).map((field) => [nameOf(field), field.value]);
    sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(edits)));
  });
}
