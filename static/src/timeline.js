// The request timeline. It draws on a canvas of its own, and only the rows in
// view, as ECharts would make an object of each of 100,000 bars at every zoom.
import { addLayer, formatTime } from "./clock.js";
import { lanesOf } from "./lanes.js";
import { formatNumber, readTheme } from "./theme.js";

/**
 * @typedef {import("./lanes.js").Request} Request
 * @typedef {import("./lanes.js").Lane} Lane
 * @typedef {{lane: Lane, top: number}} PlacedLane
 */

const AXIS_HEIGHT = 22;
const MOST_HEIGHT = 520;
const LANE_GAP = 4;
const [LEAST_ROW, MOST_ROW] = [4, 14];
/** How far from a bar, in pixels, the pointer still finds it. */
const HOVER_RADIUS = 4;

/** The last trace, as a change of a control draws the page anew. @type {{address: string, lanes: Promise<Lane[]>} | undefined} */
let loaded;

/** @param {string} address */
async function fetchLanes(address) {
  const response = await fetch(address);
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return lanesOf(body.requests);
}

/** @param {Request} request */
const hasFailed = ({ error, cancelled }) => error !== null || cancelled;

/** @param {Request} request */
function describe({ conversation, turn, depth, warmup, cancelled, error, start_s, end_s, ttft, itl, input_tokens, output_tokens }) {
  const figure = (/** @type {number} */ value) => formatNumber(Number(value.toPrecision(3)));
  return [
    [depth > 0 ? "Sub-agent" : "Main agent", `turn ${turn}`, warmup && "warm-up"].filter(Boolean).join(", "),
    error !== null && `Failed: ${error}`,
    error === null && cancelled && "Cancelled",
    `${formatTime(start_s)} to ${formatTime(end_s)} (${figure(end_s - start_s)} s)`,
    ttft !== null && `First token after ${figure(ttft)} s`,
    itl && `Then ${figure(1 / itl)} tok/s`,
    input_tokens !== null && `${formatNumber(input_tokens)} tokens in`,
    output_tokens !== null && `${formatNumber(output_tokens)} tokens out`,
    conversation,
  ].filter(Boolean).map(String);
}

export class Timeline {
  /** @param {HTMLElement} element @param {import("./clock.js").Clock} clock */
  constructor(element, clock) {
    this.element = element;
    this.clock = clock;
    this.scroller = /** @type {HTMLElement} */ (element.querySelector(".rows"));
    this.sheet = this.scroller.appendChild(document.createElement("div"));
    this.canvas = this.sheet.appendChild(document.createElement("canvas"));
    this.tip = addLayer(element, "tip");
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {PlacedLane[]} */
    this.placed = [];
    this.rowHeight = MOST_ROW;
    this.width = 0;
    this.scroller.addEventListener("scroll", () => this.paint());
    clock.add({ element, edges: () => this.edges(), draw: () => this.draw(), point: () => this.hideTip() });
    // After the clock's listeners, which hide the tip.
    for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) element.addEventListener(type, (event) => this.hover(event));
    this.load(element.dataset.requests ?? "");
  }

  /** @param {string} address */
  async load(address) {
    if (loaded?.address !== address) loaded = { address, lanes: fetchLanes(address) };
    try {
      this.lanes = await loaded.lanes;
    } catch (error) {
      loaded = undefined;
      this.element.replaceChildren(`The requests could not be fetched: ${error instanceof Error ? error.message : error}`);
      return;
    }
    this.draw();
    this.element.dataset.lanes = String(this.lanes.length);
    performance.mark("timeline-drawn");
  }

  /** @returns {import("./clock.js").Span} */
  edges() {
    return [this.width > 600 ? 96 : 18, this.width - 18];
  }

  /** Lays out the lanes that have a request in the shown span. */
  draw() {
    if (!this.lanes.length) return;
    const [from, to] = this.clock.shown;
    const lanes = this.lanes.filter((lane) => lane.from <= to && lane.to >= from);
    // The height follows the whole trace, so that zooming does not move the page.
    const heightOf = (/** @type {Lane[]} */ some, /** @type {number} */ row) =>
      some.reduce((sum, lane) => sum + lane.rows.length * row + LANE_GAP, AXIS_HEIGHT);
    const height = Math.min(heightOf(this.lanes, MOST_ROW), MOST_HEIGHT);
    this.rowHeight = MOST_ROW;
    while (this.rowHeight > LEAST_ROW && heightOf(lanes, this.rowHeight) > height) this.rowHeight--;
    let bottom = AXIS_HEIGHT;
    this.placed = lanes.map((lane) => {
      const top = bottom;
      bottom += lane.rows.length * this.rowHeight + LANE_GAP;
      return { lane, top };
    });
    this.scroller.style.height = `${height}px`;
    this.sheet.style.height = `${Math.max(bottom, height)}px`;
    this.width = this.scroller.clientWidth;
    Object.assign(this.canvas.style, { width: `${this.width}px`, height: `${height}px` });
    Object.assign(this.canvas, { width: this.width * devicePixelRatio, height: height * devicePixelRatio });
    this.paint();
    this.element.dataset.shown = `${from},${to}`;
  }

  /** @param {number} time */
  x(time) {
    const [left, right] = this.edges();
    const [from, to] = this.clock.shown;
    return left + ((right - left) * (Math.max(from, Math.min(time, to)) - from)) / (to - from);
  }

  paint() {
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    const height = this.canvas.height / devicePixelRatio;
    const { scrollTop } = this.scroller;
    const { quiet, grid, edge, panel, font } = readTheme();
    const [left, right] = this.edges();
    const ticks = this.clock.ticks(right - left);
    const inView = this.placed.map(({ lane, top }) => ({ lane, top: top - scrollTop }))
      .filter(({ lane, top }) => top < height && top + lane.rows.length * this.rowHeight > 0);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, height);
    pen.font = `11px ${font}`;
    pen.textBaseline = "top";

    pen.fillStyle = grid;
    for (const tick of ticks) pen.fillRect(this.x(tick), 0, 1, height);
    for (const { top } of inView) pen.fillRect(0, top - LANE_GAP / 2, right, 1);
    this.paintRequests(pen, inView, height);
    pen.fillStyle = quiet;
    pen.textAlign = "left";
    for (const { lane, top } of inView) {
      if (left > 50 && lane.rows.length * this.rowHeight >= 8) pen.fillText(lane.name.slice(0, 12), 0, top, left - 8);
    }

    pen.fillStyle = panel;
    pen.fillRect(0, 0, this.width, AXIS_HEIGHT - LANE_GAP / 2);
    pen.fillStyle = quiet;
    pen.textAlign = "center";
    for (const tick of ticks) pen.fillText(formatTime(tick), this.x(tick), 3);
    pen.fillStyle = edge;
    pen.globalAlpha = 0.17;
    for (const { span } of this.clock.shades) pen.fillRect(this.x(span[0]), AXIS_HEIGHT - 2, this.x(span[1]) - this.x(span[0]), height);
    pen.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} pen @param {PlacedLane[]} lanes @param {number} height */
  paintRequests(pen, lanes, height) {
    const style = getComputedStyle(this.element);
    const [from, to] = this.clock.shown;
    const thickness = this.rowHeight - (this.rowHeight > 7 ? 2 : 1);
    /** Each colour's bars as x, y and width, in the order of painting. @type {Record<string, number[][]>} */
    const bars = { generating: [], "sub-agent": [], queued: [], failed: [] };
    for (const { lane, top } of lanes) {
      for (const [i, row] of lane.rows.entries()) {
        const y = top + i * this.rowHeight;
        if (y + thickness < 0 || y > height) continue;
        for (const request of row) {
          if (request.end_s < from || request.start_s > to) continue;
          const [start, end] = [this.x(request.start_s), this.x(request.end_s)];
          if (hasFailed(request)) {
            bars.failed.push([start, y, Math.max(end - start, 1)]);
            continue;
          }
          const firstToken = request.ttft === null ? end : this.x(request.start_s + request.ttft);
          bars.queued.push([start, y, firstToken - start]);
          // A gap tells one turn from the next, and the shortest request still shows.
          const width = end - firstToken > 4 ? end - firstToken - 1 : Math.max(end - firstToken, 0.5 - (firstToken - start));
          bars[request.depth > 0 ? "sub-agent" : "generating"].push([firstToken, y, width]);
        }
      }
    }
    for (const [kind, some] of Object.entries(bars)) {
      pen.fillStyle = style.getPropertyValue(`--${kind}`);
      for (const [x, y, width] of some) pen.fillRect(x, y, width, thickness);
    }
    pen.fillStyle = style.color;
    pen.textAlign = "center";
    for (const [x, y, width] of bars.failed) pen.fillText("×", x + width + 3, y + thickness / 2 - 6);
  }

  hideTip() {
    this.tip.hidden = true;
  }

  /** @param {PointerEvent} event */
  hover({ clientX, clientY }) {
    const box = this.element.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const depth = y + this.scroller.scrollTop;
    const placed = this.placed.findLast(({ top }) => top <= depth);
    const row = placed?.lane.rows[Math.floor((depth - placed.top) / this.rowHeight)] ?? [];
    const [from, to] = this.clock.shown;
    const distance = (/** @type {Request} */ { start_s, end_s }) => Math.max(this.x(start_s) - x, x - this.x(end_s));
    const [request] = row.filter((each) => each.end_s >= from && each.start_s <= to && distance(each) <= HOVER_RADIUS)
      .sort((a, b) => distance(a) - distance(b));
    this.tip.hidden = !request || y < AXIS_HEIGHT;
    if (this.tip.hidden) return;
    const lines = document.createElement("div");
    for (const line of describe(request)) lines.appendChild(document.createElement("div")).textContent = line;
    this.tip.replaceChildren(lines);
    const { offsetWidth, offsetHeight } = this.tip;
    const left = x + 14 + offsetWidth > box.width ? Math.max(x - 14 - offsetWidth, 0) : x + 14;
    Object.assign(this.tip.style, { left: `${left}px`, top: `${Math.max(Math.min(y + 14, box.height - offsetHeight), 0)}px` });
  }
}
