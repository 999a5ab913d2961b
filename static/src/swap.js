// Puts the next page in place of this one, and keeps what the reader has in hand.
import { all } from "./page.js";

/** @param {Element} element @param {Element} like */
function copyAttributes(element, like) {
  for (const { name } of [...element.attributes]) if (!like.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of like.attributes) if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

/** Gives an element with all that holds it, from the body down. @param {Element} element */
function lineage(element) {
  const line = [element];
  while (line[0].parentElement && line[0].tagName !== "BODY") line.unshift(line[0].parentElement);
  return line;
}

/**
 * Replaces all of the page but one control and what holds it. No script can give a new field the
 * old one's caret, half-typed date or open list, so the field itself must never leave the page.
 * @param {HTMLElement} control
 * @param {HTMLElement} twin the same control on the next page
 * @returns {boolean} whether the two pages are enough alike for it
 */
function replaceAround(control, twin) {
  const [old, next] = [lineage(control), lineage(twin)];
  if (old.length !== next.length || old.some((element, i) => element.tagName !== next[i].tagName)) return false;
  for (let i = 0; i < old.length - 1; i++) {
    if (old[i].hasAttribute("open")) next[i].setAttribute("open", ""); // closing a menu would take the focus from it
    copyAttributes(old[i], next[i]);
    const children = [...next[i].childNodes];
    const at = children.indexOf(next[i + 1]);
    for (const child of [...old[i].childNodes]) if (child !== old[i + 1]) child.remove();
    old[i + 1].before(...children.slice(0, at));
    old[i + 1].after(...children.slice(at + 1));
  }
  return true;
}

/**
 * Brings a kept control up to date, but for text that is yet to be sent.
 * @param {HTMLElement} control
 * @param {HTMLElement} twin
 * @param {boolean} isUnsent
 */
function follow(control, twin, isUnsent) {
  if (control instanceof HTMLSelectElement && twin instanceof HTMLSelectElement) {
    const { selectedIndex } = twin;
    control.replaceChildren(...twin.childNodes);
    control.selectedIndex = selectedIndex;
  } else if (control instanceof HTMLInputElement && twin instanceof HTMLInputElement) {
    if (isUnsent) {
      control.dataset.resets = twin.dataset.resets;
      return;
    }
    control.checked = twin.checked;
    if (control.value !== twin.value) control.value = twin.value;
  }
  copyAttributes(control, twin);
}

/**
 * Shows another page, keeping the scroll positions, the focus, open menus and the legend's search.
 * @param {Document} page
 * @param {Element | null} unsent the field whose text has not been sent yet
 * @param {() => void} start brings the new page to life
 */
export function swap(page, unsent, start) {
  const focused = document.activeElement;
  const focusedLink = all("a[data-soft]").findIndex((link) => link === focused);
  const top = scrollY;
  const menus = all("details.menu[open], details.part[open]").map((menu) => ({ id: menu.id, top: menu.lastElementChild?.scrollTop ?? 0 }));
  const tableScrolls = all(".scroll").map((table) => table.scrollLeft);
  const legendTop = document.getElementById("legend")?.scrollTop ?? 0;
  const search = /** @type {HTMLInputElement | null} */ (document.getElementById("legend-search"));

  document.title = page.title;
  const twin = focused?.id && focused.closest("form.controls") ? page.getElementById(focused.id) : null;
  if (focused instanceof HTMLElement && twin && replaceAround(focused, twin)) follow(focused, twin, focused === unsent);
  else document.body.replaceWith(page.body);

  for (const { id, top } of menus) {
    const menu = document.getElementById(id);
    menu?.setAttribute("open", "");
    menu?.lastElementChild?.scrollTo(0, top);
  }
  for (const [i, table] of all(".scroll").entries()) {
    if (tableScrolls[i]) table.scrollLeft = tableScrolls[i];
  }
  const newSearch = document.getElementById("legend-search");
  if (search && newSearch instanceof HTMLInputElement) {
    newSearch.value = search.value;
    newSearch.setSelectionRange(search.selectionStart, search.selectionEnd);
  }
  start();
  document.getElementById("legend")?.scrollTo(0, legendTop);
  // Sections off screen are laid out lazily, which would leave the page too short to scroll back.
  if (top > 0) {
    for (const part of all(".part")) part.style.contentVisibility = "visible";
  }
  scrollTo(scrollX, top);
  const successor = focused?.id ? document.getElementById(focused.id) : all("a[data-soft]")[focusedLink];
  if (successor !== document.activeElement) successor?.focus({ preventScroll: true });
}
