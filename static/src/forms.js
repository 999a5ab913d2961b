// Turns each change of a control into the address of the next page.
import { all, within } from "./page.js";

const TYPED_FIELDS = '.controls :is([type="text"], [type="search"], [type="date"])';

/** The parameters that changes since the last page have made stale. A change may follow another before its page has come. */
const stale = new Set();
/** The field whose text has not been sent yet. @type {Element | null} */
let unsent = null;
/** A date field reports a change at every digit, so a typed date waits for Enter or for leaving the field. @type {Element | null} */
let typedDate = null;

export const unsentField = () => unsent;

/** Starts afresh, as the forms now say what the page shows. */
export function settleForms() {
  stale.clear();
  if (!unsent?.isConnected) unsent = null;
}

/** Drops what was typed, as Back asks for another page. */
export function abandonTyping() {
  unsent = null;
  typedDate = null;
}

/** Says that some parameters were set after whatever made them stale. @param {string[]} names */
export function freshen(names) {
  for (const name of names) stale.delete(name);
}

/** A field for one hardware is named as gpu_price.b200. @param {string} name */
const paramOf = (name) => name.split(".")[0];

/** @param {HTMLFormElement} form */
function addressOf(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (value && !stale.has(paramOf(name))) query.append(name, String(value));
  }
  // Another form may have changed since this one's hidden fields were written.
  for (const control of all('form.controls :is(select, [type="text"])')) {
    const { form: owner, name, value } = /** @type {HTMLInputElement} */ (control);
    if (owner === form) continue;
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `${form.getAttribute("action")}?${query}`;
}

/** @param {(address: string) => void} go asks for the next page */
export function connectForms(go) {
  /** @param {HTMLFormElement} form @param {Element | null} changed */
  const send = (form, changed) => {
    if (changed instanceof HTMLInputElement || changed instanceof HTMLSelectElement) {
      const choice = changed instanceof HTMLSelectElement ? changed.selectedOptions[0] : null;
      for (const name of `${changed.dataset.resets ?? ""} ${choice?.dataset.resets ?? ""}`.split(" ")) stale.add(name);
      stale.delete(paramOf(changed.name));
    }
    abandonTyping();
    go(addressOf(form));
  };
  /** @param {Event} event */
  const sendChange = (event) => {
    const form = within(event, "form.controls");
    if (form instanceof HTMLFormElement) send(form, /** @type {Element} */ (event.target));
  };

  document.addEventListener("keydown", (event) => {
    typedDate = within(event, '.controls [type="date"]');
    if (typedDate && /^\d$/.test(event.key)) unsent = typedDate; // half a date is no input
  });
  document.addEventListener("pointerdown", (event) => {
    if (event.target === typedDate) typedDate = null;
  });
  document.addEventListener("input", (event) => {
    unsent = within(event, TYPED_FIELDS);
  });
  document.addEventListener("change", (event) => {
    if (event.target !== typedDate) sendChange(event);
  });
  document.addEventListener("focusout", (event) => {
    const field = event.target;
    // Leaving the window keeps the field in hand, and a field that is being removed was not left.
    if (field !== unsent || !(field instanceof HTMLInputElement) || document.activeElement === field) return;
    if (field.value === field.defaultValue) abandonTyping();
    else if (!document.documentElement.matches(".swapping")) sendChange(event);
  });
  document.addEventListener("submit", (event) => {
    const form = within(event, "form.controls");
    if (!(form instanceof HTMLFormElement)) return;
    event.preventDefault();
    send(form, unsent);
  });
}
