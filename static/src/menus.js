// Menus close as a reader expects, and a small screen's controls fold away.
import { all, within } from "./page.js";

/** @param {Event} event */
function closeOthers(event) {
  for (const menu of all("details.menu[open]")) {
    if (within(event, "details.menu") !== menu) menu.removeAttribute("open");
  }
}

/** Tells the button whether the controls are out. That is kept on the root, which outlives a page. */
export function showFold() {
  document.getElementById("unfold")?.setAttribute("aria-expanded", String(document.documentElement.matches(".unfolded")));
}

/** A menu near the left edge opens to the right. */
export function placeMenus() {
  for (const menu of all("details.menu[open]")) {
    menu.lastElementChild?.classList.toggle("rightward", menu.getBoundingClientRect().right < 420);
  }
}

export function connectMenus() {
  document.addEventListener("focusin", closeOthers);
  document.addEventListener("click", (event) => {
    if (!within(event, ".apply")) closeOthers(event); // Enter in a field clicks that
    if (!within(event, "#unfold")) return;
    document.documentElement.classList.toggle("unfolded");
    showFold();
  });
  document.addEventListener("keydown", (event) => {
    const menu = document.querySelector("details.menu[open]");
    if (event.key !== "Escape" || !menu) return;
    menu.removeAttribute("open");
    menu.querySelector("summary")?.focus();
  });
  document.addEventListener("toggle", placeMenus, true);
}
