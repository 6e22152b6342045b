// @ts-check

/** @param {Node} node */
const hasTypedText = (node) => node instanceof Element && [...node.querySelectorAll("textarea")].some((area) => area.value !== "");

/**
 * Makes the children of `old` those of `next`, and keeps the nodes that it can, so that focus, scrolling and open
 * sections stay as they are. What has typed text in it stays even if `next` lacks it, and is marked as gone.
 * @param {Element} old
 * @param {ParentNode} next
 */
export function morph(old, next) {
  const idOf = (/** @type {Node} */ node) => (node instanceof Element ? node.id : "");
  const drop = (/** @type {ChildNode} */ node) => {
    if (node instanceof Element && hasTypedText(node)) node.classList.add("gone");
    else if (!(node instanceof Element && node.matches(".error"))) node.remove();
  };
  const wanted = new Set([...next.childNodes].map(idOf));
  for (const child of [...old.children]) {
    if (child.id && !wanted.has(child.id)) drop(child);
  }
  const unmatched = [...old.childNodes].reverse();
  for (const node of [...next.childNodes]) {
    const twin = idOf(node) ? [...old.childNodes].find((child) => idOf(child) === idOf(node)) : unmatched.at(-1);
    if (!twin || twin.nodeName !== node.nodeName || idOf(twin) !== idOf(node)) {
      old.insertBefore(node, unmatched.at(-1) ?? null);
      continue;
    }
    // Nodes are passed over rather than moved, since moving one takes its focus.
    const at = unmatched.lastIndexOf(twin);
    if (at >= 0) unmatched.splice(at).slice(1).forEach(drop);
    if (twin instanceof Element && node instanceof Element) {
      copyAttributes(twin, node);
      morph(twin, node);
    } else if (twin.nodeValue !== node.nodeValue) {
      twin.nodeValue = node.nodeValue;
    }
  }
  unmatched.forEach(drop);
}

/**
 * @param {Element} to
 * @param {Element} from
 */
function copyAttributes(to, from) {
  for (const name of new Set([...to.getAttributeNames(), ...from.getAttributeNames()])) {
    const value = from.getAttribute(name);
    const isThePages = name === "open" || name === "data-seen" || (name === "tabindex" && to === document.activeElement);
    if (isThePages || value === to.getAttribute(name)) continue;
    if (value === null) to.removeAttribute(name);
    else to.setAttribute(name, value);
  }
}
