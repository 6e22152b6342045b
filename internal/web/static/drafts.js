// @ts-check
// Keeps what is typed into a form for whichever page has that form next: after Back, a reload or a change of tab. The
// browser cannot, since the forms arrive after the page has loaded. Drafts are in sessionStorage, which belongs to one
// of the browser's tabs and to one port.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/** @typedef {{value: string, version?: string}} Draft version is that of the question which the text answers. */

const STORAGE_KEY = "openswarm-drafts";
const FIELDS = "form[method=post] :is(textarea, select, input:not([type]), input[type=text])";

/** @returns {Field[]} */
const fields = () => [.../** @type {NodeListOf<Field>} */ (document.querySelectorAll(FIELDS))];

/** @param {Field} field */
const nameOf = (field) => `${field.form?.getAttribute("action")} ${field.name}`;

/** @param {Field} field */
const versionOf = (field) => /** @type {HTMLElement | null | undefined} */ (field.form?.querySelector("input[name=version]"));

/** @param {Field} field */
const isEdited = (field) =>
  field instanceof HTMLSelectElement ? field.selectedIndex > 0 : field.value !== field.defaultValue;

/** @returns {Record<string, Draft>} */
const stored = () => JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");

/** Restores the drafts of the page's forms, and saves them when the page is left. A form that was sent is empty by then. */
export function keepDrafts() {
  const drafts = stored();
  for (const field of fields()) {
    const draft = drafts[nameOf(field)];
    if (!draft) continue;
    field.value = draft.value;
    const version = versionOf(field);
    if (version && draft.version !== undefined) version.dataset.seen = draft.version;
  }
  addEventListener("pagehide", () => {
    const latest = stored();
    for (const field of fields()) {
      if (isEdited(field)) latest[nameOf(field)] = { value: field.value, version: versionOf(field)?.dataset.seen };
      else delete latest[nameOf(field)];
    }
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(latest));
  });
}
