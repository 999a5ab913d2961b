// Generated from src/ by make generate. DO NOT EDIT.
//# allFunctionsCalledOnLoad

// src/address.js
function rewritten(address, params) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries(params)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url.href.replace(/%2C|%2F|%7E/g, decodeURIComponent);
}
function remember(params) {
  history.replaceState(null, "", rewritten(location.href, params));
  for (const link of document.querySelectorAll("a[data-carry]")) {
    link.setAttribute("href", rewritten(link.getAttribute("href") ?? "", params));
  }
  for (const form of document.querySelectorAll("form.controls")) {
    for (const [name, value] of Object.entries(params)) {
      if (name === "zoom") continue;
      form.querySelector(`input[name="${name}"]`)?.remove();
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
  }
}

// src/clock.js
var LEAST_SPAN = 0.5;
var LEAST_DRAG = 5;
var TICK_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
function formatTime(time) {
  const tenths = Math.round(10 * Math.abs(time));
  const seconds = tenths % 600 / 10;
  return `${time < 0 && tenths > 0 ? "\u2212" : ""}${Math.floor(tenths / 600)}:${seconds < 10 ? "0" : ""}${seconds}`;
}
function addLayer(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className, hidden: true }));
}
function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
var Clock = class {
  /** @param {ClockData} data @param {() => void} onZoom */
  constructor({ whole, home, shown, shades }, onZoom) {
    this.whole = whole;
    this.home = home;
    this.shown = shown;
    this.shades = shades ?? [];
    this.onZoom = onZoom;
    this.followers = [];
    this.frame = 0;
  }
  get isHome() {
    return this.shown[0] === this.home[0] && this.shown[1] === this.home[1];
  }
  /** Gives round times in the shown span. @param {number} width in pixels */
  ticks(width) {
    const [from, to] = this.shown;
    const wanted = (to - from) / Math.max(width / 80, 2);
    const step = TICK_STEPS.find((each) => each >= wanted) ?? wanted;
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
  }
  /** Shows a span, moved to lie within the whole. @param {Span} span */
  show([from, to]) {
    const [first, last] = this.whole;
    const length = Math.min(Math.max(to - from, LEAST_SPAN), last - first);
    const start = Math.max(first, Math.min((from + to - length) / 2, last - length));
    this.shown = from === this.home[0] && to === this.home[1] ? this.home : [start, start + length];
    this.point(null);
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      for (const follower of this.followers.filter(({ element }) => isInSight(element))) follower.draw();
    });
    this.onZoom();
  }
  /** @param {number} factor under 1 zooms in @param {number} [around] the time that stays in place */
  scale(factor, around = (this.shown[0] + this.shown[1]) / 2) {
    this.show([around + factor * (this.shown[0] - around), around + factor * (this.shown[1] - around)]);
  }
  /** @param {number} share of the shown span */
  pan(share) {
    const [from, to] = this.shown;
    this.show([from + share * (to - from), to + share * (to - from)]);
  }
  /** Moves the cursor of every follower. @param {number | null} at */
  point(at) {
    const [from, to] = this.shown;
    for (const { cursor, edges, point } of this.followers) {
      cursor.hidden = at === null;
      point(at);
      if (at === null) continue;
      const [left, right] = edges();
      cursor.style.left = `${left + (right - left) * (at - from) / (to - from)}px`;
      cursor.dataset.time = formatTime(to - from > 60 ? Math.round(at) : at);
    }
  }
  /** @param {Follower} follower */
  add(follower) {
    const { element, edges } = follower;
    this.followers.push({ ...follower, cursor: addLayer(element, "cursor") });
    const brush = addLayer(element, "brush");
    const placeOf = ({ clientX }) => {
      const [left, right] = edges();
      const x = Math.max(left, Math.min(clientX - element.getBoundingClientRect().left, right));
      const share = (x - left) / (right - left);
      return { x, share, time: this.shown[0] + share * (this.shown[1] - this.shown[0]) };
    };
    let grabbed = null;
    const letGo = () => {
      grabbed = null;
      brush.hidden = true;
    };
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !(event.target instanceof HTMLCanvasElement)) return;
      grabbed = { ...placeOf(event), pans: event.shiftKey };
      event.target.setPointerCapture(event.pointerId);
      this.point(grabbed.time);
    });
    element.addEventListener("pointermove", (event) => {
      const place = placeOf(event);
      if (grabbed?.pans) {
        this.pan(grabbed.share - place.share);
        grabbed.share = place.share;
        return;
      }
      this.point(place.time);
      if (!grabbed) return;
      brush.hidden = false;
      Object.assign(brush.style, { left: `${Math.min(place.x, grabbed.x)}px`, width: `${Math.abs(place.x - grabbed.x)}px` });
    });
    element.addEventListener("pointerup", (event) => {
      const { x, time } = placeOf(event);
      if (grabbed && !grabbed.pans && Math.abs(x - grabbed.x) >= LEAST_DRAG) {
        this.show([Math.min(time, grabbed.time), Math.max(time, grabbed.time)]);
      }
      letGo();
    });
    element.addEventListener("pointercancel", letGo);
    element.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || this.point(null));
    element.addEventListener("dblclick", () => this.show(this.home));
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.scale(Math.exp(Math.max(-50, Math.min(event.deltaY, 50)) / 150), placeOf(event).time);
    }, { passive: false });
  }
};

// src/page.js
var all = (selector) => [.../** @type {NodeListOf<HTMLElement>} */
document.querySelectorAll(selector)];
async function copyText(text, control, label) {
  await navigator.clipboard.writeText(text);
  control.textContent = "Copied";
  setTimeout(() => {
    control.textContent = label;
  }, 1500);
}

// src/panel.js
import { init, setAsPrimitive } from "./vendor/echarts.js";

// src/theme.js
function readTheme() {
  const style = getComputedStyle(document.body);
  const [ink, quiet, grid, edge, panel] = ["ink", "quiet", "grid", "edge", "panel"].map((name) => style.getPropertyValue(`--${name}`));
  return { ink, quiet, grid, edge, panel, font: style.fontFamily, dark: matchMedia("(prefers-color-scheme: dark)").matches };
}
function formatNumber(value) {
  if (Math.abs(value) >= 1e6) return `${Number((value / 1e6).toPrecision(6))}M`.replace("-", "\u2212");
  const [whole, ...fraction] = String(Number(value.toPrecision(6))).split(".");
  return [whole.replace(/\B(?=(\d{3})+$)/g, ",").replace("-", "\u2212"), ...fraction].join(".");
}

// src/panel.js
var LEAST_REACH = 10;
var formatTick = (value) => value >= 1e3 && value < 1e6 ? `${formatNumber(value / 1e3)}k` : formatNumber(value);
function nearest(samples, at) {
  let [low, high] = [0, samples.length - 1];
  while (high - low > 1) {
    const middle = low + high >> 1;
    if (samples[middle][0] < at) low = middle;
    else high = middle;
  }
  return high > 0 && samples[high][0] - at < at - samples[low][0] ? samples[high] : samples[low];
}
var Panel = class {
  /** @param {HTMLElement} figure @param {import("./clock.js").Clock} clock */
  constructor(figure, clock) {
    this.figure = figure;
    this.clock = clock;
    this.element = /** @type {HTMLElement} */
    figure.querySelector(".timed");
    this.data = this.dataIn(document);
    this.echarts = init(
      /** @type {HTMLElement} */
      figure.querySelector(".lines")
    );
    figure.addEventListener("click", ({ target }) => {
      const entry = target instanceof Element && target.closest("[data-line]");
      if (!entry) return;
      entry.ariaPressed = String(entry.ariaPressed === "false");
      this.draw();
    });
    clock.add({ element: this.element, edges: () => this.edges(), draw: () => this.draw(), point: (at) => this.point(at) });
  }
  /** @param {Document} page @returns {PanelData} */
  dataIn(page) {
    const data = JSON.parse(page.getElementById(`${this.figure.id}-data`)?.textContent ?? "");
    for (const { data: samples } of data.option.series) if (samples) setAsPrimitive(samples);
    return data;
  }
  get entries() {
    return [...this.figure.querySelectorAll("[data-line]")];
  }
  /** Takes the samples of the same page at another span. Of very many lines, that may show others. @param {Document} page */
  refill(page) {
    const key = page.getElementById(this.figure.id)?.querySelector(".key");
    if (!key) return;
    this.point(null);
    if (key.textContent !== this.figure.querySelector(".key")?.textContent) this.figure.querySelector(".key")?.replaceWith(key);
    this.data = this.dataIn(page);
    this.draw();
  }
  /** @returns {Span} */
  edges() {
    const { left, right } = this.data.option.grid;
    return [left, this.echarts.getWidth() - right];
  }
  draw() {
    const { option, colors } = this.data;
    const { ink, quiet, grid, edge, font, dark } = readTheme();
    const [min, max] = this.clock.shown;
    if (this.element.clientWidth !== this.echarts.getWidth()) this.echarts.resize();
    const [left, right] = this.edges();
    const customValues = this.clock.ticks(right - left);
    const themed = (axis, labels) => ({
      ...axis,
      axisLabel: { ...axis.axisLabel, color: quiet, fontSize: 11, ...labels },
      splitLine: { lineStyle: { color: grid } }
    });
    const markLine = { lineStyle: { color: ink, type: [4, 4] }, label: { show: false } };
    const series = option.series.map((line, i) => line.markLine ? { ...line, markLine: { ...line.markLine, ...markLine } } : { ...line, color: colors[i][Number(dark)] });
    const shades = this.clock.shades.filter(({ span }) => span[0] < max && span[1] > min).map(({ span, label }) => {
      const [from, to] = [Math.max(span[0], min), Math.min(span[1], max)];
      const fits = (right - left) * (to - from) / (max - min) > 6 * label.length;
      return [{ xAxis: from, name: fits ? label : "" }, { xAxis: to }];
    });
    const markArea = {
      data: shades,
      itemStyle: { color: edge, opacity: 0.17 },
      label: { position: "insideTop", color: quiet, opacity: 1, fontSize: 11 }
    };
    this.echarts.setOption({
      ...option,
      textStyle: { fontFamily: font },
      xAxis: { ...themed(option.xAxis, { customValues, formatter: formatTime }), min, max, axisTick: { show: false, customValues } },
      yAxis: themed(option.yAxis, { formatter: formatTick }),
      legend: { show: false, selected: Object.fromEntries(this.entries.map((entry, i) => [i, entry.ariaPressed === "true"])) },
      series: [...series, { type: "line", silent: true, markArea }]
    }, { notMerge: true });
    this.element.dataset.shown = `${min},${max}`;
  }
  /** Writes each line's value at a time into the legend. @param {number | null} at */
  point(at) {
    const reach = Math.max(LEAST_REACH, (this.clock.shown[1] - this.clock.shown[0]) / 100);
    for (const [i, output] of this.figure.querySelectorAll("output").entries()) {
      const sample = at === null ? void 0 : nearest(this.data.option.series[i].data ?? [], at);
      const isNear = sample && at !== null && Math.abs(sample[0] - at) <= reach;
      output.textContent = isNear ? formatNumber(Number(sample[1].toPrecision(3))) : "";
    }
  }
  dispose() {
    this.echarts.dispose();
  }
};

// src/lanes.js
function pack(runs) {
  const rows = [];
  for (const run of runs) {
    const row = rows.find((each) => each[each.length - 1].end_s <= run[0].start_s);
    if (row) for (const request of run) row.push(request);
    else rows.push([...run]);
  }
  return rows;
}
function groupBy(items, keyOf) {
  const groups = /* @__PURE__ */ new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
function lanesOf(requests) {
  const sessions = groupBy(requests, ({ session }) => session);
  const rootOf = ([first]) => {
    let request = first;
    for (let steps = 0; request.parent_session && steps < 100; steps++) {
      const parent = sessions.get(request.parent_session);
      if (!parent) return request.parent_session;
      [request] = parent;
    }
    return request.session;
  };
  const rowsOf = (some) => {
    const runs = some.flatMap((session) => pack(session.map((request) => [request])));
    return pack(runs.sort((a, b) => a[0].start_s - b[0].start_s));
  };
  return [...groupBy([...sessions.values()], rootOf).values()].map((family) => {
    const rows = [...rowsOf(family.filter(([{ depth }]) => depth === 0)), ...rowsOf(family.filter(([{ depth }]) => depth !== 0))];
    const [[first]] = family;
    const to = rows.reduce((latest, row) => Math.max(latest, row[row.length - 1].end_s), first.start_s);
    return { name: first.conversation.split("::sa:")[0], from: first.start_s, to, rows };
  });
}

// src/timeline.js
var AXIS_HEIGHT = 22;
var MOST_HEIGHT = 520;
var LANE_GAP = 4;
var [LEAST_ROW, MOST_ROW] = [4, 14];
var HOVER_RADIUS = 4;
var loaded;
async function fetchLanes(address) {
  const response = await fetch(address);
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return lanesOf(body.requests);
}
var hasFailed = ({ error, cancelled }) => error !== null || cancelled;
function describe({ conversation, turn, depth, warmup, cancelled, error, start_s, end_s, ttft, itl, input_tokens, output_tokens }) {
  const figure = (value) => formatNumber(Number(value.toPrecision(3)));
  return [
    [depth > 0 ? "Sub-agent" : "Main agent", `turn ${turn}`, warmup && "warm-up"].filter(Boolean).join(", "),
    error !== null && `Failed: ${error}`,
    error === null && cancelled && "Cancelled",
    `${formatTime(start_s)} to ${formatTime(end_s)} (${figure(end_s - start_s)} s)`,
    ttft !== null && `First token after ${figure(ttft)} s`,
    itl && `Then ${figure(1 / itl)} tok/s`,
    input_tokens !== null && `${formatNumber(input_tokens)} tokens in`,
    output_tokens !== null && `${formatNumber(output_tokens)} tokens out`,
    conversation
  ].filter(Boolean).map(String);
}
var Timeline = class {
  /** @param {HTMLElement} element @param {import("./clock.js").Clock} clock */
  constructor(element, clock) {
    this.element = element;
    this.clock = clock;
    this.scroller = /** @type {HTMLElement} */
    element.querySelector(".rows");
    this.sheet = this.scroller.appendChild(document.createElement("div"));
    this.canvas = this.sheet.appendChild(document.createElement("canvas"));
    this.tip = addLayer(element, "tip");
    this.lanes = [];
    this.placed = [];
    this.rowHeight = MOST_ROW;
    this.width = 0;
    this.scroller.addEventListener("scroll", () => this.paint());
    clock.add({ element, edges: () => this.edges(), draw: () => this.draw(), point: () => this.hideTip() });
    for (
      const type of
      /** @type {const} */
      ["pointermove", "pointerdown"]
    ) element.addEventListener(type, (event) => this.hover(event));
    this.load(element.dataset.requests ?? "");
  }
  /** @param {string} address */
  async load(address) {
    if (loaded?.address !== address) loaded = { address, lanes: fetchLanes(address) };
    try {
      this.lanes = await loaded.lanes;
    } catch (error) {
      loaded = void 0;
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
    const heightOf = (some, row) => some.reduce((sum, lane) => sum + lane.rows.length * row + LANE_GAP, AXIS_HEIGHT);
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
    return left + (right - left) * (Math.max(from, Math.min(time, to)) - from) / (to - from);
  }
  paint() {
    const pen = (
      /** @type {CanvasRenderingContext2D} */
      this.canvas.getContext("2d")
    );
    const height = this.canvas.height / devicePixelRatio;
    const { scrollTop } = this.scroller;
    const { quiet, grid, edge, panel, font } = readTheme();
    const [left, right] = this.edges();
    const ticks = this.clock.ticks(right - left);
    const inView = this.placed.map(({ lane, top }) => ({ lane, top: top - scrollTop })).filter(({ lane, top }) => top < height && top + lane.rows.length * this.rowHeight > 0);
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
    for (const [x, y, width] of bars.failed) pen.fillText("\xD7", x + width + 3, y + thickness / 2 - 6);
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
    const distance = ({ start_s, end_s }) => Math.max(this.x(start_s) - x, x - this.x(end_s));
    const [request] = row.filter((each) => each.end_s >= from && each.start_s <= to && distance(each) <= HOVER_RADIUS).sort((a, b) => distance(a) - distance(b));
    this.tip.hidden = !request || y < AXIS_HEIGHT;
    if (this.tip.hidden) return;
    const lines = document.createElement("div");
    for (const line of describe(request)) lines.appendChild(document.createElement("div")).textContent = line;
    this.tip.replaceChildren(lines);
    const { offsetWidth, offsetHeight } = this.tip;
    const left = x + 14 + offsetWidth > box.width ? Math.max(x - 14 - offsetWidth, 0) : x + 14;
    Object.assign(this.tip.style, { left: `${left}px`, top: `${Math.max(Math.min(y + 14, box.height - offsetHeight), 0)}px` });
  }
};

// src/evidence.js
var SETTLE_MS = 200;
var unsent;
function showEvidence(signal) {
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
  async function settle() {
    const span = clock.shown;
    remember({ span: clock.isHome ? "" : span.map((end) => Number(end.toFixed(2))).join(",") });
    if (!document.querySelector(".loading")) unsent = void 0;
    draw();
    if (!panels.length) return;
    const text = await fetch(location.href, { signal }).then((response) => response.text()).catch(() => "");
    if (signal.aborted || clock.shown !== span) return;
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const panel of panels) panel.refill(page);
    document.body.dataset.sampled = span.join(",");
  }
  const resizes = new ResizeObserver(draw);
  resizes.observe(
    /** @type {Element} */
    document.querySelector(".contents")
  );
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
function connectButtons(clock) {
  const actions = {
    in: () => clock.scale(0.5),
    out: () => clock.scale(2),
    earlier: () => clock.pan(-0.5),
    later: () => clock.pan(0.5),
    whole: () => clock.show(clock.whole),
    home: () => clock.show(clock.home)
  };
  for (const button of all("[data-span]")) button.addEventListener("click", actions[button.dataset.span ?? ""]);
}
function markButtons({ shown, whole, isHome }) {
  const [atStart, atEnd] = [shown[0] <= whole[0] + 0.01, shown[1] >= whole[1] - 0.01];
  const idle = { out: atStart && atEnd, whole: atStart && atEnd, earlier: atStart, later: atEnd, home: isHome };
  for (const button of all("[data-span]")) button.ariaDisabled = String(idle[button.dataset.span ?? ""] ?? false);
}
function copyCode(button) {
  const code = (
    /** @type {HTMLElement} */
    button.nextElementSibling
  );
  copyText(code.textContent ?? "", button, "Copy").catch(() => getSelection()?.selectAllChildren(code));
}
export {
  showEvidence
};
