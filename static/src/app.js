// Every page works without this. It draws the charts, and swaps in the next
// page when a control changes, so that nothing flashes or scrolls.
import { Chart } from "./chart.js";
import { afterNextFrame, connectLegend, connectZoom } from "./legend.js";
import { all, copyText } from "./page.js";
import { picture } from "./picture.js";

const BUSY_POLL_MS = 150;
const TEXT_FIELDS = '.controls :is([type="text"], [type="number"], [type="search"])';

/** @type {Chart[]} */
let charts = [];
/** @type {AbortController | undefined} */
let loading;
/** Ends what was started for the page that is shown. */
let shown = new AbortController();
let refreshTimer = 0;
let shownSearch = location.search;
/** The text field whose value has not been sent yet. @type {HTMLInputElement | null} */
let typing = null;

function start() {
  charts = all(".chart").map((element) => new Chart(element));
  performance.mark("chart-drawn");
  afterNextFrame(() => document.documentElement.classList.add("charted"));
  for (const chart of charts) connectZoom(chart);
  const main = charts.find(({ element }) => element.closest("figure.main"));
  const legend = document.getElementById("legend");
  if (main && legend) connectLegend(main, legend);
  if (main) document.querySelector("[data-png]")?.addEventListener("click", () => downloadPicture(main));
  const { signal } = shown;
  if (document.getElementById("time-axis")) import("./evidence.js").then(({ showEvidence }) => signal.aborted || showEvidence(signal));
  scheduleRefresh(document.body);
}

/** @param {Chart} chart */
function downloadPicture(chart) {
  const link = document.createElement("a");
  link.href = picture(chart, document.querySelector("footer span")?.textContent ?? "");
  link.download = `${document.title.replace(/[^\w.]+/g, "-")}.png`;
  link.click();
}

/** Asks again while a run is being fetched or may have changed. @param {HTMLElement} body */
function scheduleRefresh(body) {
  clearTimeout(refreshTimer);
  const delay = "busy" in body.dataset ? BUSY_POLL_MS : 1000 * Number(body.dataset.refresh);
  if (delay) refreshTimer = setTimeout(() => show(location.href, "refresh"), delay);
}

/**
 * @param {string} address
 * @param {"push" | "back" | "refresh"} why
 * @param {RequestInit} [request]
 */
async function show(address, why, request) {
  clearTimeout(refreshTimer);
  loading?.abort();
  loading = new AbortController();
  const { signal } = loading;
  document.documentElement.classList.toggle("loading", why !== "refresh");
  try {
    const response = await fetch(address, { ...request, signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.redirected || !page.querySelector("main")) return location.assign(response.url);
    if (response.status === 400 && why === "push") return refuse(page.getElementById("verdict")?.textContent ?? response.statusText);
    // No script can give a field back its half-typed text, so the page waits until that is sent too.
    const field = typing;
    if (field && field === document.activeElement && why !== "back") {
      if (why === "push") field.addEventListener("blur", () => typing === field && apply(field), { once: true });
      return scheduleRefresh(document.body);
    }
    if (why === "push") history.pushState(null, "", page.body.dataset.url || address);
    // A refresh that brings no new data leaves the page, and any typing, alone.
    const { version } = page.body.dataset;
    if (why === "refresh" && version && version === document.body.dataset.version) {
      document.getElementById("progress")?.replaceWith(page.getElementById("progress") ?? "");
      return scheduleRefresh(page.body);
    }
    swap(page);
  } catch (error) {
    if (signal.aborted) return;
    if (why === "refresh") refreshTimer = setTimeout(() => show(address, why), 5000);
    else if (request) alert(`The server could not be reached: ${error}`);
    else location.assign(address);
  } finally {
    if (!signal.aborted) document.documentElement.classList.remove("loading");
  }
}

/** Says what is wrong with a control, and leaves the page to mend it on. @param {string} textContent */
function refuse(textContent) {
  document.getElementById("refusal")?.remove();
  const refusal = Object.assign(document.createElement("p"), { id: "refusal", className: "alert bad", role: "alert", textContent });
  document.querySelector("main")?.prepend(refusal);
}

/** Shows another page in place, keeping the scroll position, the focus and open menus. @param {Document} page */
function swap(page) {
  const focusedID = document.activeElement?.id;
  const focusedLink = all("a[data-soft]").findIndex((link) => link === document.activeElement);
  const top = scrollY;
  const menus = all("details.menu[open], details.part[open]").map((menu) => ({ id: menu.id, top: menu.lastElementChild?.scrollTop ?? 0 }));
  const tableScrolls = all(".scroll").map((table) => table.scrollLeft);
  typing = null;
  typedDate = null;
  for (const chart of charts) chart.dispose();
  shown.abort();
  shown = new AbortController();
  document.title = page.title;
  shownSearch = location.search;
  document.body.replaceWith(page.body);
  for (const { id, top } of menus) {
    const menu = document.getElementById(id);
    menu?.setAttribute("open", "");
    menu?.lastElementChild?.scrollTo(0, top);
  }
  for (const [i, table] of all(".scroll").entries()) {
    if (tableScrolls[i]) table.scrollLeft = tableScrolls[i];
  }
  start();
  // Sections off screen are laid out lazily, which would leave the page too short to scroll back.
  if (top > 0) {
    for (const part of all(".part")) part.style.contentVisibility = "visible";
  }
  scrollTo(scrollX, top);
  const focused = focusedID ? document.getElementById(focusedID) : all("a[data-soft]")[focusedLink];
  focused?.focus({ preventScroll: true });
  // Its caret is lost, and what is typed next must not land in front of its value.
  if (focused instanceof HTMLInputElement && focused.matches(TEXT_FIELDS)) focused.select();
}

/** @param {HTMLFormElement} form @param {string[]} stale the parameters to leave out */
function submit(form, stale) {
  typing = null;
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (value && !stale.includes(name)) query.append(name, String(value));
  }
  // Another form may have changed since this one's hidden fields were written.
  for (const control of all('form.controls :is(select, [type="number"])')) {
    const { form: owner, name, value } = /** @type {HTMLInputElement} */ (control);
    if (owner === form) continue;
    if (value) query.set(name, value);
    else query.delete(name);
  }
  show(`${form.getAttribute("action")}?${query}`, "push");
}

/** @param {HTMLAnchorElement} link */
function copy(link) {
  copyText(link.href, link, "Copy link").catch(() => location.assign(link.href)); // no clipboard here, so the address bar gets it
}

/**
 * Adds a dropped file, or all the files of a dropped folder, under their paths.
 * @param {FormData} body
 * @param {FileSystemEntry} entry
 */
async function addDropped(body, entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return body.append("files", file, entry.fullPath.slice(1));
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  while (true) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return;
    for (const inner of batch) await addDropped(body, inner);
  }
}

/** @param {Event} event @param {string} selector */
const within = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

/** @param {HTMLInputElement} control */
function apply({ form, type, dataset }) {
  if (form?.matches(".controls")) submit(form, dataset.resets?.split(" ") ?? []);
  else if (form && type === "file") show(form.action, "back", { method: "POST", body: new FormData(form) });
}

// A date field reports a change at every digit, so a typed date waits for Enter or for leaving the field.
/** @type {Element | null} */
let typedDate = null;
document.addEventListener("keydown", (event) => {
  typedDate = within(event, 'input[type="date"]');
});
document.addEventListener("pointerdown", (event) => {
  if (event.target === typedDate) typedDate = null;
});
document.addEventListener("focusout", ({ target }) => {
  if (target !== typedDate || !(target instanceof HTMLInputElement)) return;
  typedDate = null;
  if (target.value !== target.defaultValue) apply(target);
});
document.addEventListener("input", (event) => {
  typing = /** @type {HTMLInputElement | null} */ (within(event, TEXT_FIELDS));
});
document.addEventListener("change", ({ target }) => {
  if (target !== typedDate) apply(/** @type {HTMLInputElement} */ (target));
});
document.addEventListener("submit", (event) => {
  const form = within(event, "form.controls");
  if (!(form instanceof HTMLFormElement)) return;
  event.preventDefault();
  typedDate = null;
  submit(form, []);
});
document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (within(event, "details.menu") !== menu) menu.removeAttribute("open");
  }
  const link = within(event, "a[data-soft], a[data-copy]");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("copy" in link.dataset) copy(link);
  else show(link.href, "push");
});
document.addEventListener("keydown", (event) => {
  const menu = document.querySelector("details.menu[open]");
  if (event.key !== "Escape" || !menu) return;
  menu.removeAttribute("open");
  menu.querySelector("summary")?.focus();
});
// A menu near the left edge opens to the right.
document.addEventListener("toggle", (event) => {
  const menu = within(event, "details.menu");
  menu?.lastElementChild?.classList.toggle("rightward", menu.getBoundingClientRect().right < 420);
}, true);

for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, async (event) => {
    const form = document.querySelector("form.import");
    if (!(form instanceof HTMLFormElement)) return;
    event.preventDefault();
    document.getElementById("drop")?.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    const body = new FormData(form);
    body.delete("files");
    // The items are gone after the first await, so they are all read first.
    const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
    for (const { entry, file } of dropped) {
      if (entry) await addDropped(body, entry);
      else if (file) body.append("files", file);
    }
    show(form.action, "back", { method: "POST", body });
  });
}

addEventListener("popstate", () => {
  typing = null;
  // Following an anchor within the page changes nothing but the hash.
  if (!location.hash || location.search !== shownSearch) show(location.href, "back");
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => charts.forEach((chart) => chart.changeTheme()));
start();
