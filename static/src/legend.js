// The legend and the zoom change what is seen without a request, and write it
// to the URL, the form and the page's links, so that reload and share agree.
import { remember } from "./address.js";

/** @typedef {import("./chart.js").Chart} Chart */

/** @param {() => void} work */
export const afterNextFrame = (work) => requestAnimationFrame(() => setTimeout(work));

/** Connects a figure's zoom buttons. Only the main figure's zoom goes into the URL. @param {Chart} chart */
export function connectZoom({ element, zoom }) {
  const figure = element.closest("figure");
  const reset = figure?.querySelector('[data-zoom="reset"]');
  if (!figure || !(reset instanceof HTMLButtonElement)) return;
  reset.disabled = !zoom.chosen;
  reset.addEventListener("click", () => zoom.choose(null));
  figure.querySelector('[data-zoom="in"]')?.addEventListener("click", () => zoom.stepIn());
  figure.querySelector('[data-zoom="all"]')?.addEventListener("click", () => zoom.choose(zoom.whole()));
  zoom.onChange = (ends) => {
    reset.disabled = !ends;
    if (figure.matches(".main")) remember({ zoom: ends?.join(",") ?? "" });
  };
}

/** @param {Set<string>} off the IDs of the items that are off */
function hideRows(off) {
  for (const row of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("tr[data-item]"))) {
    const isOff = off.has(row.dataset.item ?? "");
    if (row.hidden !== isOff) row.hidden = isOff;
  }
}

/**
 * @param {Chart} chart
 * @param {HTMLElement} legend
 * @param {(params: Record<string, string>) => void} onChange takes what the ticks come to in a link
 */
export function connectLegend(chart, legend, onChange) {
  const entries = [.../** @type {NodeListOf<HTMLElement>} */ (legend.querySelectorAll(".entry"))].map((row, i) => ({
    row,
    item: chart.data.items[i],
    box: /** @type {HTMLInputElement} */ (row.querySelector("input")),
    // A run that the link names has no key, and no choice of series hides it.
    key: row.dataset.key ?? "",
  }));
  for (const { box, item } of entries) box.checked = !item.hidden; // a browser may have restored an older tick

  const apply = () => {
    for (const { item, box } of entries) item.hidden = !box.checked;
    chart.updateLegend();
    const off = new Set(entries.filter(({ item }) => item.hidden).map(({ item }) => item.id));
    // Laying the table out again takes longer than the chart, which is what the eye is on.
    afterNextFrame(() => {
      if (legend.isConnected) hideRows(off);
    });
    const active = new Set(entries.filter(({ key, item }) => key && !item.hidden).map(({ key }) => key));
    const hidden = entries.filter(({ key, item }) => item.hidden && (!key || !active.size || active.has(key)));
    if (!legend.dataset.param) return;
    const params = { [legend.dataset.param]: [...active].join(","), i_hide: hidden.map(({ item }) => item.id).join(",") };
    remember(params);
    onChange(params);
    const note = document.getElementById("legend-note");
    if (note) note.textContent = off.size ? `Your choice: ${off.size} of ${entries.length} off in the legend.` : "";
  };

  for (const entry of entries) {
    entry.box.addEventListener("change", apply);
    entry.row.querySelector("[data-only]")?.addEventListener("click", () => {
      for (const other of entries) {
        if (other === entry || other.key || !entry.key) other.box.checked = other === entry;
      }
      apply();
    });
    for (const type of ["mouseenter", "focusin"]) {
      entry.row.addEventListener(type, () => chart.highlight(entry.item.hidden ? null : entry.item));
    }
  }
  for (const type of ["mouseleave", "focusout"]) legend.querySelector(".entries")?.addEventListener(type, () => chart.highlight(null));
  legend.querySelector("[data-all]")?.addEventListener("click", () => {
    for (const { box, row } of entries) box.checked ||= !row.hidden;
    apply();
  });
  const search = /** @type {HTMLInputElement} */ (legend.querySelector('input[type="search"]'));
  const find = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { row, item } of entries) {
      const text = `${row.parentElement?.ariaLabel} ${item.name} ${item.note} ${item.id}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  };
  search.addEventListener("input", find);
  if (search.value) find(); // it was typed on the page before
  legend.querySelector("summary")?.addEventListener("click", () => remember({ i_legend: legend.hasAttribute("open") ? "0" : "" }));
}
