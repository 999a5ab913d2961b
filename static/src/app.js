// Every page works without this. It draws the charts, and swaps in the next
// page when a control changes, so that nothing flashes or scrolls.
import { leadingBack, rewritten } from "./address.js";
import { Chart } from "./chart.js";
import { abandonTyping, connectForms, freshen, settleForms, unsentField } from "./forms.js";
import { afterNextFrame, connectLegend, connectZoom } from "./legend.js";
import { connectMenus, placeMenus, showFold } from "./menus.js";
import { all, copyText, within } from "./page.js";
import { swap } from "./swap.js";
import { connectUpload } from "./upload.js";

/** @typedef {"push" | "replace" | "back" | "refresh"} Why */

const BUSY_POLL_MS = 150;
/** These links carry the page's question, so one that is pressed while that is changing waits for the change. */
const QUESTION_LINKS = ".top nav a, th a, .onward a, .in-force a, .tools a";
const root = document.documentElement;
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** @type {Chart[]} */
let charts = [];
/** The page that is on its way. @type {{address: string, why: Why, request: AbortController} | null} */
let loading = null;
/** Ends what was started for the page that is shown. */
let shown = new AbortController();
/** The text of the link that waits. @type {string | null} */
let pressedEarly = null;
let refreshTimer = 0;
let shownSearch = location.search;
/** Settles once no mouse button or finger is down, and the click that it makes has happened. */
let released = Promise.resolve();

function start() {
  charts = all(".chart").map((element) => new Chart(element));
  performance.mark("chart-drawn");
  afterNextFrame(() => root.classList.add("charted"));
  for (const chart of charts) connectZoom(chart);
  const main = charts.find(({ element }) => element.closest("figure.main"));
  const legend = document.getElementById("legend");
  if (main && legend) connectLegend(main, legend, (params) => followLegend(params, "reloads" in legend.dataset));
  const { signal } = shown;
  if (document.getElementById("time-axis")) import("./evidence.js").then(({ showEvidence }) => signal.aborted || showEvidence(signal));
  showFold();
  placeMenus();
  scheduleRefresh(document.body);
}

/** A tick must outlast a page that was asked for before it. @param {Record<string, string>} params @param {boolean} reloads */
function followLegend(params, reloads) {
  freshen(Object.keys(params));
  if (loading) show(rewritten(loading.address, params), loading.why === "refresh" && reloads ? "replace" : loading.why);
  else if (reloads) show(location.href, "replace");
}

/** Asks again while a run is being fetched or may have changed. @param {HTMLElement} body */
function scheduleRefresh(body) {
  clearTimeout(refreshTimer);
  const delay = "busy" in body.dataset ? BUSY_POLL_MS : 1000 * Number(body.dataset.refresh);
  if (delay) refreshTimer = setTimeout(() => show(location.href, "refresh"), delay);
}

/**
 * Asks for a page and shows it. A later call overrules an earlier one.
 * @param {string} address
 * @param {Why} why
 * @param {RequestInit} [init]
 */
async function show(address, why, init) {
  clearTimeout(refreshTimer);
  loading?.request.abort();
  const request = new AbortController();
  loading = { address, why, request };
  root.classList.toggle("loading", why !== "refresh");
  try {
    const response = await fetch(address, { ...init, signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    await released; // or the click would land on another page than the one that was pressed
    if (request.signal.aborted) return;
    if (response.redirected || !page.querySelector("main")) return location.assign(response.url);
    if (why === "refresh" && response.status === 503) throw new Error("busy"); // keep the page, and ask again
    if (why === "push" && !response.ok) return refuse(page, response.statusText);
    if (why === "push" && "busy" in page.body.dataset) {
      tell(page.querySelector('[role="status"] p')?.textContent ?? "", "info");
      await new Promise((resolve) => setTimeout(resolve, BUSY_POLL_MS));
      if (!request.signal.aborted) show(address, why);
      return;
    }
    arrive(page, address, why);
  } catch (error) {
    if (request.signal.aborted) return;
    if (why === "refresh") refreshTimer = setTimeout(() => show(address, why), 5000);
    else if (init) alert(`The server could not be reached: ${error}`);
    else location.assign(address);
  } finally {
    if (!request.signal.aborted) {
      loading = null;
      root.classList.remove("loading");
      const waiting = all(QUESTION_LINKS).find((link) => link.textContent === pressedEarly);
      pressedEarly = null;
      waiting?.click();
    }
  }
}

/** @param {Document} page @param {string} address @param {Why} why */
function arrive(page, address, why) {
  const { url, version } = page.body.dataset;
  if (why === "push") history.pushState(null, "", url || address);
  // A refresh that brings no new data leaves the page alone.
  if (why === "refresh" && version && version === document.body.dataset.version) {
    document.getElementById("progress")?.replaceWith(page.getElementById("progress") ?? "");
    return scheduleRefresh(page.body);
  }
  for (const chart of charts) chart.dispose();
  shown.abort();
  shown = new AbortController();
  shownSearch = location.search;
  root.classList.add("swapping");
  try {
    swap(page, unsentField(), start);
  } finally {
    root.classList.remove("swapping");
    settleForms();
  }
}

/** Says something above the page, and leaves the page as it is. @param {string} textContent @param {"bad" | "info"} tone */
function tell(textContent, tone) {
  const line = document.getElementById("refusal") ?? document.createElement("p");
  Object.assign(line, { id: "refusal", className: `alert ${tone}`, role: tone === "bad" ? "alert" : "status", textContent });
  if (!line.isConnected) document.querySelector("main")?.prepend(line);
}

/** Says what is wrong with a control, and marks it. @param {Document} page @param {string} fallback */
function refuse(page, fallback) {
  tell(page.getElementById("verdict")?.textContent ?? fallback, "bad");
  const name = page.querySelector("#parameter pre")?.textContent;
  for (const field of all(".controls input[name]")) field.ariaInvalid = field.getAttribute("name") === name ? "true" : null;
}

/** @param {HTMLAnchorElement} link */
function copy(link) {
  copyText(link.href, link, "Copy link").catch(() => location.assign(link.href)); // no clipboard here, so the address bar gets it
}

/** Gives a link what only the browser knows, just before it is followed or copied. @param {Event} event */
function completeLink(event) {
  const link = within(event, "a[href]:not(#back)");
  const address = link?.getAttribute("href");
  if (!link || !address) return;
  const theme = darkScheme.matches ? "dark" : "";
  link.setAttribute("href", link.matches("[data-picture]") ? rewritten(address, { theme }) : leadingBack(address));
}

document.addEventListener("contextmenu", completeLink);
document.addEventListener("auxclick", completeLink);
document.addEventListener("click", (event) => {
  completeLink(event);
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (loading?.why === "push" && within(event, QUESTION_LINKS)) {
    event.preventDefault();
    pressedEarly = within(event, QUESTION_LINKS)?.textContent ?? null;
    return;
  }
  const link = within(event, "a[data-soft], a[data-copy]");
  if (!(link instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  if ("copy" in link.dataset) copy(link);
  else show(link.href, "push");
});
document.addEventListener("pointerdown", (event) => {
  if (within(event, "select")) return; // its list keeps the release to itself
  released = new Promise((resolve) => {
    const LONGEST_PRESS_MS = 1500;
    setTimeout(resolve, LONGEST_PRESS_MS);
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});
addEventListener("popstate", () => {
  // Following an anchor within the page changes nothing but the hash.
  if (location.hash && location.search === shownSearch) return;
  abandonTyping();
  pressedEarly = null;
  show(location.href, "back");
});
darkScheme.addEventListener("change", () => charts.forEach((chart) => chart.changeTheme()));
connectForms((address) => show(address, "push"));
connectUpload((address, body) => show(address, "back", { method: "POST", body }));
connectMenus();
start();
