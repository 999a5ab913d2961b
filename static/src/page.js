// What both scripts do to a page.

/** @param {string} selector */
export const all = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];

/**
 * Puts text on the clipboard, and has a control say so for a moment. It rejects where there is no clipboard.
 * @param {string} text
 * @param {HTMLElement} control
 * @param {string} label what the control says otherwise
 */
export async function copyText(text, control, label) {
  await navigator.clipboard.writeText(text);
  control.textContent = "Copied";
  setTimeout(() => {
    control.textContent = label;
  }, 1500);
}

/** @param {Event} event @param {string} selector */
export const within = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);
