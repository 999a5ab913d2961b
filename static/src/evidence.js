// The charts of a point's or a job's evidence. Only those pages load this.
import { remember } from "./address.js";
import { Clock } from "./clock.js";
import { all, copyText } from "./page.js";
import { Panel } from "./panel.js";
import { Timeline } from "./timeline.js";

/** How long a zoom must rest before its samples are fetched. */
const SETTLE_MS = 200;

/** A zoom that the page now on its way was not asked for. @type {import("./clock.js").Span | undefined} */
let unsent;

/** @param {AbortSignal} signal ends when another page takes this one's place */
export function showEvidence(signal) {
  let timer = 0;
  const clock = new Clock(JSON.parse(document.getElementById("time-axis")?.textContent ?? ""), () => {
    markButtons(clock);
    unsent = clock.shown;
    clearTimeout(timer);
    timer = setTimeout(settle, SETTLE_MS);
  });
  const timelines = all(".lanes").map((element) => new Timeline(element, clock));
  const panels = all("figure.panel").map((figure) => new Panel(figure, clock));
  const draw = () => [...panels, ...timelines].forEach((chart) => chart.draw());

  // The page has thinned samples of its own span only.
  async function settle() {
    const span = clock.shown;
    remember({ span: clock.isHome ? "" : span.map((end) => Number(end.toFixed(2))).join(",") });
    if (!document.querySelector(".loading")) unsent = undefined;
    draw();
    if (!panels.length) return;
    const text = await fetch(location.href, { signal }).then((response) => response.text()).catch(() => "");
    if (signal.aborted || clock.shown !== span) return;
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const panel of panels) panel.refill(page);
    document.body.dataset.sampled = span.join(",");
  }

  const resizes = new ResizeObserver(draw); // which also draws at first
  resizes.observe(/** @type {Element} */ (document.querySelector(".contents")));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw, { signal });
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    cancelAnimationFrame(clock.frame);
    resizes.disconnect();
    for (const panel of panels) panel.dispose();
  });
  if (unsent) clock.show(unsent);
  connectButtons(clock);
  markButtons(clock);
  for (const button of all("[data-copy-code]")) button.addEventListener("click", () => copyCode(button));
}

/** @param {Clock} clock */
function connectButtons(clock) {
  /** @type {Record<string, () => void>} */
  const actions = {
    in: () => clock.scale(0.5),
    out: () => clock.scale(2),
    earlier: () => clock.pan(-0.5),
    later: () => clock.pan(0.5),
    whole: () => clock.show(clock.whole),
    home: () => clock.show(clock.home),
  };
  for (const button of all("[data-span]")) button.addEventListener("click", actions[button.dataset.span ?? ""]);
}

/** Greys the buttons that would do nothing. They stay in reach of the keyboard. @param {Clock} clock */
function markButtons({ shown, whole, isHome }) {
  const [atStart, atEnd] = [shown[0] <= whole[0] + 0.01, shown[1] >= whole[1] - 0.01];
  /** @type {Record<string, boolean>} */
  const idle = { out: atStart && atEnd, whole: atStart && atEnd, earlier: atStart, later: atEnd, home: isHome };
  for (const button of all("[data-span]")) button.ariaDisabled = String(idle[button.dataset.span ?? ""] ?? false);
}

/** @param {HTMLElement} button */
function copyCode(button) {
  const code = /** @type {HTMLElement} */ (button.nextElementSibling);
  // With no clipboard, it is left ready for Ctrl + C.
  copyText(code.textContent ?? "", button, "Copy").catch(() => getSelection()?.selectAllChildren(code));
}
