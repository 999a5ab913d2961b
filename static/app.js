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
function leadingBack(address) {
  const isDetail = /^\/points\/|[?&](eval|back)=/.test(address);
  if (!isDetail || address.startsWith("#") || document.body.matches(".embed")) return address;
  const isOnDetail = /^\/points\/|\/(evidence|jobs)\/|[?&]eval=/.test(location.pathname + location.search);
  const back = isOnDetail ? new URLSearchParams(location.search).get("back") : location.pathname + location.search;
  const LONGEST = 4e3;
  return back && back.length <= LONGEST ? rewritten(address, { back }) : address;
}

// src/labels.js
import { graphic } from "./vendor/echarts.js";
var LINE_HEIGHT = 15;
var MAX_LINE_LABELS = 30;
var DASH_WIDTH = 9;
var HALO = 3;
var PHONE_WIDTH = 600;
var LAYER = 1e6;
var overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < LINE_HEIGHT;
function trail(line, toPixel) {
  const points = [];
  let from = null;
  line.forEach((place) => {
    const to = place && toPixel(place);
    if (from && to) {
      const dx = to[0] - from[0];
      const dy = to[1] - from[1];
      const steps = Math.min(100, Math.round(Math.sqrt(dx * dx + dy * dy) / 10));
      for (let n = 1; n < steps; n++) points.push([from[0] + dx * n / steps, from[1] + dy * n / steps]);
    }
    if (to) points.push(to);
    from = to;
  });
  return points;
}
function inkCounter(points, width, height) {
  const CELL = 4;
  const columns = Math.ceil(width / CELL) + 2;
  const rows = Math.ceil(height / CELL) + 2;
  const sums = new Int32Array(columns * rows);
  const index = (pixel, count) => Math.min(Math.max(Math.ceil(pixel / CELL), 0), count - 1);
  const cell = (x, y) => index(y, rows) * columns + index(x, columns);
  points.forEach((at) => sums[cell(at[0], at[1])]++);
  for (let row = 0; row < rows; row++) {
    let across = 0;
    for (let i = row * columns; i < (row + 1) * columns; i++) {
      across += sums[i];
      sums[i] = across + (row ? sums[i - columns] : 0);
    }
  }
  return ({ x, y, width: width2 }) => {
    const right = x + width2;
    const bottom = y + LINE_HEIGHT;
    return sums[cell(right, bottom)] - sums[cell(x - CELL, bottom)] - sums[cell(right, y - CELL)] + sums[cell(x - CELL, y - CELL)];
  };
}
function drawLabels(chart) {
  const { box, theme, data, highlighted, labels } = chart;
  const width = chart.echarts.getWidth();
  const [[left, right], [bottom, top]] = chart.zoom.view();
  const [yAtTop, yAtBottom] = data.axes[1].names ? [bottom, top] : [top, bottom];
  const xScale = (box.right - box.left) / (right - left);
  const yScale = (box.bottom - box.top) / (yAtBottom - yAtTop);
  const toPixel = (place) => [box.left + (place[0] - left) * xScale, box.top + (place[1] - yAtTop) * yScale];
  const isInView = (at) => at !== null && at[0] > box.left - 1 && at[0] < box.right + 1 && at[1] > box.top - 1 && at[1] < box.bottom + 1;
  const prominence = (item) => {
    if (highlighted) return item === highlighted ? 1 : 0.12;
    return item.faded ? 0.42 : 1;
  };
  const traces = chart.traces.filter(({ item }) => !item.hidden).sort((a, b) => prominence(b.item) - prominence(a.item) || Number(b.item.linked ?? 0) - Number(a.item.linked ?? 0)).map(({ item, line, marks }) => ({
    item,
    line: trail(line, toPixel).filter(isInView),
    marks: marks.map((at) => at && toPixel(at))
  }));
  const ink = traces.flatMap(({ line, marks }) => line.concat(marks.filter(isInView)));
  const covered = inkCounter(ink, width, chart.echarts.getHeight());
  const taken = [];
  const makeText = (text, font, fill, opacity = 1) => {
    const style = { text, font: `${font} ${theme.font}`, fill, opacity, stroke: theme.panel, lineWidth: HALO, lineHeight: LINE_HEIGHT };
    const shape = new graphic.Text({ style, z: LAYER, silent: true });
    return { shape, width: shape.getBoundingRect().width - HALO };
  };
  const put = ({ shape, width: width2 }, x, y) => {
    labels.add(shape.attr({ x, y }));
    taken.push({ x, y, width: width2 });
  };
  const bestOf = (places, leftmost = box.left) => {
    let best;
    let least = Infinity;
    for (const place of places) {
      const fitsAcross = place.x >= leftmost && place.x + place.width <= width;
      if (!fitsAcross || place.y < box.top - LINE_HEIGHT || place.y + LINE_HEIGHT > box.bottom) continue;
      const cost = covered(place);
      if (cost >= least || taken.some((other) => overlap(place, other))) continue;
      best = place;
      least = cost;
    }
    return best;
  };
  labels.removeAll();
  if (!traces.length) return put(makeText("Every series is off in the legend.", "12px", theme.quiet), box.left + 20, box.top + 22);
  for (const { name, xAxis, yAxis } of data.option.series.at(-1)?.markLine?.data ?? []) {
    const [x, y] = toPixel([xAxis ?? left, yAxis ?? top]);
    const { width: width2 } = makeText(name, "12px", theme.quiet);
    taken.push(xAxis === void 0 ? { x, y: y - 18, width: width2 + 5 } : { x: x - width2 / 2, y: box.top - 18, width: width2 });
  }
  const outside = traces.flatMap(({ marks }) => marks).filter((at) => !isInView(at)).length;
  if (outside) {
    const text = makeText(`${outside} ${outside === 1 ? "point lies" : "points lie"} outside this view`, "12px", theme.quiet);
    put(text, box.right - text.width, width < PHONE_WIDTH ? box.top : 7);
  }
  const named = traces.filter(({ item }) => data.lineLabels && (!item.unlabelled || item === highlighted));
  for (const { item, line, marks } of named.slice(0, MAX_LINE_LABELS)) {
    const opacity = Math.min(1, 2.4 * prominence(item));
    const text = makeText(item.label, "600 11.5px", item.faded ? theme.quiet : theme.ink, opacity);
    const length = text.width + DASH_WIDTH + 2;
    const along = line.length > 1 ? line : marks.filter(isInView);
    const anchors = along.filter((_, i) => i % Math.ceil(along.length / 14) === 0);
    const places = anchors.flatMap(([x, y]) => [
      { x: x + 7, y: y - 19, width: length },
      { x: x + 7, y: y + 4, width: length },
      { x: x - 7 - length, y: y + 4, width: length },
      { x: x - 7 - length, y: y - 19, width: length }
    ]);
    const pushedIn = item.linked ? places.map((at) => ({ ...at, x: Math.max(Math.min(at.x, width - length), 0) })) : [];
    const place = bestOf(places) ?? bestOf(pushedIn, 0);
    let allowed = width < PHONE_WIDTH ? 4 : Infinity;
    if (item.faded) allowed = 1;
    if (!place || item !== highlighted && !item.linked && covered(place) > allowed) continue;
    const isLeftOfLine = places.indexOf(place) % 4 >= 2;
    put(text, isLeftOfLine ? place.x : place.x + DASH_WIDTH + 2, place.y);
    const dash = { x: isLeftOfLine ? place.x + length - DASH_WIDTH : place.x, y: place.y + 6, width: DASH_WIDTH, height: 3 };
    labels.add(new graphic.Rect({ shape: dash, style: { fill: chart.color(item), opacity }, z: LAYER, silent: true }));
    taken.push(place);
  }
  for (const { item, marks } of traces) {
    for (const [i, { label, flagged }] of item.marks.entries()) {
      const at = marks[i];
      if (!label || !isInView(at)) continue;
      const text = makeText(label, "11.5px", theme.ink, prominence(item));
      const offsets = [[-text.width / 2, -24], [11, -7], [-text.width / 2, 9], [-11 - text.width, -7]];
      if (data.axes[1].names) offsets.unshift(offsets[1], offsets[3]);
      const place = bestOf(offsets.map(([dx, dy]) => ({ x: at[0] + dx, y: at[1] + dy, width: text.width })));
      if (!place) continue;
      const isCrowded = flagged && data.lineLabels && (item.faded || covered(place) > 1);
      if (!isCrowded || item === highlighted) put(text, place.x, place.y);
    }
  }
}

// src/chart.js
import { graphic as graphic2, init, registerPostUpdate, setAsPrimitive } from "./vendor/echarts.js";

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

// src/zoom.js
var DAY = 864e5;
var SETTLE_MS = 200;
var MIN_DRAG = 6;
function roundStep(step) {
  const power = 10 ** Math.floor(Math.log10(step));
  const limits = [[1.5, 1], [2.5, 2], [4, 3], [7, 5], [Infinity, 10]];
  return power * (limits.find(([limit]) => step / power < limit)?.[1] ?? 1);
}
function logTicks([min, max]) {
  const ticks = [];
  if (max - min < 0.5) {
    const step = roundStep((10 ** max - 10 ** min) / 6);
    for (let i = 0; i < 12; i++) ticks.push(Math.log10((Math.ceil(10 ** min / step) + i) * step));
  } else {
    let multiples = [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
    if (max - min > 1) multiples = [1, 2, 5];
    if (max - min > 4) multiples = [1];
    for (let power = Math.floor(min); power <= max; power++) ticks.push(...multiples.map((multiple) => power + Math.log10(multiple)));
  }
  return ticks.filter((tick) => tick >= min && tick <= max);
}
function spanOf(items, dimension) {
  const ends = items.flatMap(({ hidden, span }) => hidden || !span ? [] : span[dimension]);
  return { least: Math.min(...ends), most: Math.max(...ends) };
}
function isSame(a, b) {
  return a.every(([min, max], i) => Math.abs(min - b[i][0]) + Math.abs(max - b[i][1]) < (max - min) / 1e3);
}
function widen([min, max]) {
  const margin = (max - min) / 1e6;
  return [min - margin, max + margin];
}
function grip(touches) {
  const [a, b = a] = touches;
  const spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  return { centre: [(a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2], spread };
}
var Zoom = class {
  /** @param {Chart} chart */
  constructor(chart) {
    this.chart = chart;
    const { dataZoom } = chart.data.option;
    this.chosen = null;
    if (dataZoom.some(({ startValue }) => startValue !== void 0)) {
      this.chosen = this.home().map(([min, max], i) => [dataZoom[i]?.startValue ?? min, dataZoom[i]?.endValue ?? max]);
    }
    this.canPan = false;
    this.timer = 0;
    this.onChange = () => {
    };
    if (!dataZoom.length) return;
    chart.element.classList.add("zoomable");
    chart.echarts.on("datazoom", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.choose(this.view()), SETTLE_MS);
    });
    chart.element.addEventListener("dblclick", () => this.choose(null));
    this.intercept("wheel", (event) => !event.ctrlKey && !event.metaKey);
    this.intercept("mousewheel", () => true);
    this.listenForBox();
    this.listenForTouch();
  }
  dispose() {
    clearTimeout(this.timer);
  }
  /**
   * Keeps from ECharts the events that a test picks.
   * @template {string} Type
   * @param {Type} type
   * @param {(event: Type extends keyof HTMLElementEventMap ? HTMLElementEventMap[Type] : Event) => boolean} test
   */
  intercept(type, test) {
    const listener = (event) => {
      if (test(event)) event.stopPropagation();
    };
    this.chart.element.addEventListener(type, listener, { capture: true, passive: false });
  }
  /**
   * Gives the ends of an axis that holds the guides and all that the legend leaves on, and the step that they are rounded to.
   * @param {number} dimension
   * @returns {{ends: Pair, step?: number}}
   */
  fullAxis(dimension) {
    const { axes, option, items } = this.chart.data;
    const { scale, names, top } = axes[dimension];
    if (names) return { ends: [-0.5, names.length - 0.5] };
    if (top) return { ends: [0, top], step: top / 4 };
    const { scale: isTight, dataMin = Infinity, dataMax = -Infinity } = dimension ? option.yAxis : option.xAxis;
    const span = spanOf(items, dimension);
    const mustHoldZero = scale === "value" && !isTight;
    const least = Math.min(span.least, dataMin, mustHoldZero ? 0 : Infinity);
    const most = Math.max(span.most, dataMax, mustHoldZero ? 0 : -Infinity);
    if (least > most) return { ends: scale === "time" ? [Date.now() - 7 * DAY, Date.now()] : [0, 1] };
    if (scale !== "value") {
      const margin2 = scale === "log" ? Math.log10(1.2) : Math.max(DAY, 0.02 * (most - least));
      return { ends: [least - margin2, most + margin2] };
    }
    if (least === 0 && most === 0) return { ends: [0, 1] };
    const margin = least === most ? Math.abs(least) / 2 : 0;
    const step = roundStep((most - least + 2 * margin) / this.chart.parts(dimension));
    return { ends: [Math.floor((least - margin) / step) * step, Math.ceil((most + margin) / step) * step], step };
  }
  /** @returns {Area} */
  whole() {
    return [this.fullAxis(0).ends, this.fullAxis(1).ends];
  }
  /** @returns {Area} the view with no zoom, which frames a run and its baseline if their context would squeeze them into a corner */
  home() {
    const { data } = this.chart;
    const subjects = data.items.filter((item) => !item.faded);
    return this.whole().map(([min, max], dimension) => {
      if (!data.framed || data.axes[dimension].scale !== "value") return [min, max];
      const { most } = spanOf(subjects, dimension);
      if (most <= 0 || spanOf(data.items, dimension).most < 1.3 * most) return [min, max];
      const step = 10 ** Math.floor(Math.log10(most)) / 2;
      return [min, Math.min(max, Math.ceil(1.1 * most / step) * step)];
    });
  }
  /** Gives the area to show, the extent that it may move in, and the longest steps for the axes. */
  fit() {
    const view = this.chosen ?? this.home();
    const extent = this.whole().map(([min, max], i) => [Math.min(min, view[i][0]), Math.max(max, view[i][1])]);
    this.canPan = this.chosen !== null && !isSame(view, extent);
    this.chart.element.classList.toggle("pannable", this.canPan);
    const steps = isSame(extent, this.whole()) ? [this.fullAxis(0).step, this.fullAxis(1).step] : [];
    return { view: view.map(widen), extent: extent.map(widen), steps };
  }
  /** Gives the area between two corners, in pixels. @param {number[]} a @param {number[]} b @returns {Area} */
  between(a, b) {
    const [from, to] = [a, b].map((corner) => (
      /** @type {number[]} */
      this.chart.echarts.convertFromPixel({ gridIndex: 0 }, corner)
    ));
    return [0, 1].map((i) => [Math.min(from[i], to[i]), Math.max(from[i], to[i])]);
  }
  /** Gives the area that is in view at this moment. */
  view() {
    const { left, right, top, bottom } = this.chart.box;
    return this.between([left, bottom], [right, top]);
  }
  /** Shows an area, rounded as its link will be, or with null the home view. @param {Area | null} area */
  choose(area) {
    clearTimeout(this.timer);
    const { axes } = this.chart.data;
    const home = this.home();
    const wanted = home.map((ends, i) => area && !axes[i].names ? area[i] : ends);
    const written = wanted.map(([min, max], i) => {
      if (axes[i].scale === "log") return [min, max].map((end) => Number((10 ** end).toPrecision(7)));
      const unit = 10 ** Math.floor(Math.log10(max - min) - 3);
      return [min, max].map((end) => Number((Math.round(end / unit) * unit).toPrecision(13)));
    });
    const rounded = (
      /** @type {Area} */
      written.map((ends, i) => axes[i].scale === "log" ? ends.map(Math.log10) : ends)
    );
    this.chosen = isSame(wanted, home) ? null : rounded;
    this.chart.update();
    this.onChange(this.chosen && written.flat());
  }
  /** Zooms toward the origin, where the curves crowd. */
  stepIn() {
    const { left, right, top, bottom } = this.chart.box;
    const dx = (right - left) / 12;
    const dy = (bottom - top) / 12;
    this.choose(this.between([left + dx, top + 3 * dy], [right - 3 * dx, bottom - dy]));
  }
  /** Gives a point of the window in the chart's pixels, held within the plot. @param {number} x @param {number} y @returns {Pair} */
  inPlot(x, y) {
    const { left, right, top, bottom } = this.chart.box;
    const origin = this.chart.element.getBoundingClientRect();
    return [Math.min(Math.max(x - origin.x, left), right), Math.min(Math.max(y - origin.y, top), bottom)];
  }
  /** A drag draws a box to zoom to, if Shift is down or there is nowhere to pan. */
  listenForBox() {
    const { element, echarts } = this.chart;
    const brush = Object.assign(document.createElement("div"), { className: "brush", hidden: true });
    element.after(brush);
    let start2 = null;
    element.addEventListener("pointerdown", (event) => {
      if (event.pointerType !== "mouse" || event.button !== 0 || this.canPan && !event.shiftKey) return;
      start2 = this.inPlot(event.clientX, event.clientY);
      event.target.setPointerCapture(event.pointerId);
    });
    this.intercept("mousemove", () => start2 !== null);
    this.intercept("pointermove", (event) => {
      if (!start2) return false;
      const [x, y] = this.inPlot(event.clientX, event.clientY);
      const width = Math.abs(x - start2[0]);
      const height = Math.abs(y - start2[1]);
      brush.hidden = Math.min(width, height) < MIN_DRAG;
      brush.style.cssText = `left: ${Math.min(x, start2[0])}px; top: ${Math.min(y, start2[1])}px; width: ${width}px; height: ${height}px`;
      if (!brush.hidden) echarts.dispatchAction({ type: "hideTip" });
      return true;
    });
    element.addEventListener("pointerup", (event) => {
      if (start2 && !brush.hidden) this.choose(this.between(start2, this.inPlot(event.clientX, event.clientY)));
    });
    element.addEventListener("lostpointercapture", () => {
      start2 = null;
      brush.hidden = true;
    });
  }
  /** One finger scrolls the page, unless it sets out sideways on a zoomed chart. Two fingers pinch and pan. */
  listenForTouch() {
    let start2;
    this.intercept("touchstart", (event) => {
      const isPinch = event.touches.length > 1;
      start2 = { ...grip(event.touches), view: this.view(), isPan: isPinch ? false : void 0 };
      if (isPinch) this.chart.echarts.dispatchAction({ type: "hideTip" });
      return isPinch;
    });
    this.intercept("touchmove", (event) => {
      const now = grip(event.touches);
      if (start2.spread && now.spread && event.cancelable) {
        event.preventDefault();
        this.pinch(start2, now);
      }
      start2.isPan ??= this.canPan && Math.abs(now.centre[0] - start2.centre[0]) > Math.abs(now.centre[1] - start2.centre[1]);
      return !start2.isPan;
    });
  }
  /**
   * Keeps under the fingers what they took hold of. ECharts' own pinch cannot
   * pan, and zooms by a tenth at each event however little the fingers moved.
   * @param {{centre: Pair, spread: number, view: Area}} start
   * @param {{centre: Pair, spread: number}} now
   */
  pinch(start2, now) {
    const { left, right, top, bottom } = this.chart.box;
    const [from, to] = [start2, now].map(({ centre }) => {
      const [x, y] = this.inPlot(...centre);
      return [(x - left) / (right - left), (bottom - y) / (bottom - top)];
    });
    const batch = this.chart.data.option.dataZoom.map((_, i) => {
      const [min, max] = start2.view[i];
      const length = (max - min) * start2.spread / now.spread;
      const startValue = min + from[i] * (max - min) - to[i] * length;
      return { dataZoomIndex: i, startValue, endValue: startValue + length };
    });
    this.chart.echarts.dispatchAction({ type: "dataZoom", batch });
  }
};

// src/chart.js
var HOVER_RADIUS = 16;
var MOST_ROWS = 120;
var chartsByElement = /* @__PURE__ */ new WeakMap();
registerPostUpdate((_, api) => {
  const chart = chartsByElement.get(api.getDom());
  if (chart && !chart.hasBars) drawLabels(chart);
});
function formatTick({ scale, suffix, names }, value) {
  if (names) return names[value];
  return formatNumber(scale === "log" ? 10 ** value : value) + suffix;
}
var literalName = ({ name }) => name;
var Chart = class {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.data = JSON.parse(document.getElementById(`${element.id}-data`)?.textContent ?? "");
    const { option, items } = this.data;
    this.hasBars = option.series.some(({ type }) => type === "bar");
    this.traces = items.map((item) => ({ item, line: [], marks: [] }));
    for (const { name, type, data } of option.series) {
      if (!data) continue;
      setAsPrimitive(data);
      const trace = this.traces[Number(name)];
      if (type === "line") trace.line = trace.line.concat(
        null,
        /** @type {Trace["line"]} */
        data
      );
      else trace.marks = data.map((datum) => datum && "value" in datum ? datum.value : datum);
    }
    this.highlighted = null;
    this.laidOut = {};
    this.makeRoomForRows();
    this.theme = readTheme();
    this.echarts = init(element, this.echartsTheme(), { useCoarsePointer: true, pointerSize: 2 * HOVER_RADIUS });
    this.labels = new graphic2.Group({ silent: true });
    this.echarts.getZr().add(this.labels);
    this.zoom = new Zoom(this);
    chartsByElement.set(element, this);
    this.addFormatters();
    this.draw();
    this.followClicks();
    this.resizes = new ResizeObserver(() => this.resize());
    this.resizes.observe(element);
    element.dataset.ready = "true";
  }
  /** Tells the stylesheet of the named rows, as ECharts would drop the names that do not fit. */
  makeRoomForRows() {
    const { names } = this.data.axes[1];
    const holder = (
      /** @type {HTMLElement} */
      this.element.closest(".stage") ?? this.element.closest("figure")
    );
    if (names) holder.style.setProperty("--rows", String(Math.min(names.length, MOST_ROWS)));
  }
  dispose() {
    this.resizes.disconnect();
    this.zoom.dispose();
    this.echarts.dispose();
  }
  /** @param {Item} item */
  color(item) {
    return this.theme.dark ? item.darkColor : item.color;
  }
  echartsTheme() {
    const { ink, quiet, grid, edge, panel, font } = this.theme;
    const axis = {
      nameTextStyle: { color: quiet },
      axisLabel: { color: quiet },
      axisLine: { lineStyle: { color: edge } },
      splitLine: { lineStyle: { color: grid } }
    };
    return {
      color: this.data.items.map((item) => this.color(item)),
      textStyle: { fontFamily: font },
      valueAxis: axis,
      timeAxis: axis,
      bar: { label: { color: ink, opacity: 1 } },
      markLine: { lineStyle: { color: quiet, type: [4, 4] }, label: { color: quiet, textBorderColor: panel, textBorderWidth: 3 } },
      markArea: { itemStyle: { color: edge, opacity: 0.17 } },
      tooltip: { backgroundColor: panel, padding: [8, 10], borderRadius: 6, textStyle: { color: ink, fontSize: 12, fontFamily: font } }
    };
  }
  addFormatters() {
    const { option, axes } = this.data;
    Object.assign(option.tooltip, { formatter: (target) => this.tooltip(target) });
    for (const series of option.series) {
      if (series.label) Object.assign(series.label, { formatter: literalName });
      if (series.markLine) series.markLine.label = { formatter: literalName };
    }
    for (const [dimension, { axisLabel }] of [option.xAxis, option.yAxis].entries()) {
      const axis = axes[dimension];
      if (axis.scale === "time" || axis.names && this.hasBars) continue;
      Object.assign(axisLabel, { formatter: (value) => formatTick(axis, value) });
    }
  }
  /** @returns {Box} the plot's edges, in pixels */
  get box() {
    const { left, right, top, bottom } = this.data.option.grid;
    const width = this.echarts.getWidth();
    return { left: Math.min(left, 0.45 * width), right: width - right, top, bottom: this.echarts.getHeight() - bottom };
  }
  /** Gives the number of parts to cut an axis into. @param {number} dimension */
  parts(dimension) {
    const { left, right } = this.box;
    const [x, y] = this.data.axes;
    if (dimension === 1) return Math.max(4, Math.round(this.echarts.getHeight() / 90));
    return Math.max(x.scale === "time" || y.names ? 2 : 4, Math.round((right - left) / 120));
  }
  /** Gives the style of the rows' names, which take two lines where the rows are tall enough. */
  rowNames() {
    const { left, top, bottom } = this.box;
    const fitsTwo = (bottom - top) / (this.data.axes[1].names?.length ?? 1) >= 28;
    const lines = fitsTwo ? { overflow: "break", height: 26 } : { overflow: "truncate", height: 13 };
    return { width: left - 12, color: this.theme.ink, interval: 0, lineHeight: 13, lineOverflow: "truncate", ...lines };
  }
  /** Gives the parts of the option that follow the size, the zoom and what is on. */
  layout() {
    const { option, axes } = this.data;
    const { left } = this.box;
    const { extent, view, steps } = this.zoom.fit();
    const [xAxis, yAxis] = [option.xAxis, option.yAxis].map((given, dimension) => {
      if (axes[dimension].names) return { ...given, axisLabel: { ...given.axisLabel, ...this.rowNames() } };
      const axis = { ...given, splitNumber: this.parts(dimension) };
      if (this.hasBars) return axis;
      const [min, max] = extent[dimension];
      if (axes[dimension].scale !== "log") return { ...axis, min, max, maxInterval: steps[dimension] };
      const customValues = logTicks(view[dimension]);
      return { ...axis, min, max, axisLabel: { ...given.axisLabel, customValues }, axisTick: { ...given.axisTick, customValues } };
    });
    const dataZoom = option.dataZoom.map((given, i) => ({ ...given, startValue: view[i][0], endValue: view[i][1] }));
    return { grid: { ...option.grid, left }, xAxis, yAxis, dataZoom };
  }
  legend() {
    return { show: false, selected: Object.fromEntries(this.data.items.map((item, i) => [i, !item.hidden])) };
  }
  draw() {
    this.laidOut = this.layout();
    this.echarts.setOption({ ...this.data.option, ...this.laidOut, legend: this.legend() }, { notMerge: true });
  }
  /** Shows a change of the zoom or the size. */
  update() {
    this.laidOut = this.layout();
    this.echarts.setOption({ ...this.laidOut, legend: this.legend() });
  }
  /** Shows a change of the legend. New axes have ECharts read every series again, so they are sent only if they move. */
  updateLegend() {
    this.highlight(null);
    if (JSON.stringify(this.layout()) === JSON.stringify(this.laidOut)) this.echarts.setOption({ legend: this.legend() });
    else this.update();
  }
  resize() {
    const { clientWidth, clientHeight } = this.element;
    if (clientWidth === this.echarts.getWidth() && clientHeight === this.echarts.getHeight()) return;
    this.echarts.resize();
    this.update();
  }
  changeTheme() {
    this.theme = readTheme();
    this.echarts.setTheme(this.echartsTheme());
    this.draw();
  }
  /** Dims all but one item, or none. @param {Item | null} item */
  highlight(item) {
    if (item === this.highlighted) return;
    const seriesName = (named) => String(this.data.items.indexOf(named));
    if (this.highlighted) this.echarts.dispatchAction({ type: "downplay", seriesName: seriesName(this.highlighted) });
    if (item) this.echarts.dispatchAction({ type: "highlight", seriesName: seriesName(item) });
    this.highlighted = item;
    if (!this.hasBars) drawLabels(this);
  }
  /** An element, as ECharts would take a string for markup. @param {Target} target */
  tooltip({ seriesName, dataIndex }) {
    const item = this.data.items[Number(seriesName)];
    const tip = document.createElement("div");
    for (const line of [item.label, ...item.marks[dataIndex]?.tip ?? [], ...item.tip ?? []]) {
      tip.appendChild(document.createElement("div")).textContent = line;
    }
    return tip;
  }
  followClicks() {
    let tapped;
    this.echarts.getZr().on("click", ({ target }) => {
      if (!target) tapped = void 0;
    });
    this.echarts.on("click", ({ seriesName, dataIndex, event }) => {
      const mark = this.data.items[Number(seriesName)].marks[dataIndex];
      const click = (
        /** @type {MouseEvent} */
        event?.event
      );
      const isFirstTap = event?.zrByTouch && mark !== tapped;
      tapped = mark;
      if (!mark?.href || isFirstTap) return;
      if (click.ctrlKey || click.metaKey || document.body.matches(".embed")) open(leadingBack(mark.href));
      else location.assign(leadingBack(mark.href));
    });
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
var within = (event, selector) => event.target instanceof Element ? event.target.closest(selector) : null;

// src/forms.js
var TYPED_FIELDS = '.controls :is([type="text"], [type="search"], [type="date"])';
var stale = /* @__PURE__ */ new Set();
var unsent = null;
var typedDate = null;
var unsentField = () => unsent;
function settleForms() {
  stale.clear();
  if (!unsent?.isConnected) unsent = null;
}
function abandonTyping() {
  unsent = null;
  typedDate = null;
}
function freshen(names) {
  for (const name of names) stale.delete(name);
}
var paramOf = (name) => name.split(".")[0];
function addressOf(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (value && !stale.has(paramOf(name))) query.append(name, String(value));
  }
  for (const control of all('form.controls :is(select, [type="text"])')) {
    const { form: owner, name, value } = (
      /** @type {HTMLInputElement} */
      control
    );
    if (owner === form) continue;
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `${form.getAttribute("action")}?${query}`;
}
function connectForms(go) {
  const send = (form, changed) => {
    if (changed instanceof HTMLInputElement || changed instanceof HTMLSelectElement) {
      const choice = changed instanceof HTMLSelectElement ? changed.selectedOptions[0] : null;
      for (const name of `${changed.dataset.resets ?? ""} ${choice?.dataset.resets ?? ""}`.split(" ")) stale.add(name);
      stale.delete(paramOf(changed.name));
    }
    abandonTyping();
    go(addressOf(form));
  };
  const sendChange = (event) => {
    const form = within(event, "form.controls");
    if (form instanceof HTMLFormElement) send(
      form,
      /** @type {Element} */
      event.target
    );
  };
  document.addEventListener("keydown", (event) => {
    typedDate = within(event, '.controls [type="date"]');
    if (typedDate && /^\d$/.test(event.key)) unsent = typedDate;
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

// src/legend.js
var afterNextFrame = (work) => requestAnimationFrame(() => setTimeout(work));
function connectZoom({ element, zoom }) {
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
function hideRows(off) {
  for (
    const row of
    /** @type {NodeListOf<HTMLElement>} */
    document.querySelectorAll("tr[data-item]")
  ) {
    const isOff = off.has(row.dataset.item ?? "");
    if (row.hidden !== isOff) row.hidden = isOff;
  }
}
function connectLegend(chart, legend, onChange) {
  const entries = [.../** @type {NodeListOf<HTMLElement>} */
  legend.querySelectorAll(".entry")].map((row, i) => ({
    row,
    item: chart.data.items[i],
    box: (
      /** @type {HTMLInputElement} */
      row.querySelector("input")
    ),
    // A run that the link names has no key, and no choice of series hides it.
    key: row.dataset.key ?? ""
  }));
  for (const { box, item } of entries) box.checked = !item.hidden;
  const apply = () => {
    for (const { item, box } of entries) item.hidden = !box.checked;
    chart.updateLegend();
    const off = new Set(entries.filter(({ item }) => item.hidden).map(({ item }) => item.id));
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
  const search = (
    /** @type {HTMLInputElement} */
    legend.querySelector('input[type="search"]')
  );
  const find = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { row, item } of entries) {
      const text = `${row.parentElement?.ariaLabel} ${item.name} ${item.note} ${item.id}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  };
  search.addEventListener("input", find);
  if (search.value) find();
  legend.querySelector("summary")?.addEventListener("click", () => remember({ i_legend: legend.hasAttribute("open") ? "0" : "" }));
}

// src/menus.js
function closeOthers(event) {
  for (const menu of all("details.menu[open]")) {
    if (within(event, "details.menu") !== menu) menu.removeAttribute("open");
  }
}
function showFold() {
  document.getElementById("unfold")?.setAttribute("aria-expanded", String(document.documentElement.matches(".unfolded")));
}
function placeMenus() {
  for (const menu of all("details.menu[open]")) {
    menu.lastElementChild?.classList.toggle("rightward", menu.getBoundingClientRect().right < 420);
  }
}
function connectMenus() {
  document.addEventListener("focusin", closeOthers);
  document.addEventListener("click", (event) => {
    if (!within(event, ".apply")) closeOthers(event);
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

// src/swap.js
function copyAttributes(element, like) {
  for (const { name } of [...element.attributes]) if (!like.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of like.attributes) if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}
function lineage(element) {
  const line = [element];
  while (line[0].parentElement && line[0].tagName !== "BODY") line.unshift(line[0].parentElement);
  return line;
}
function replaceAround(control, twin) {
  const [old, next] = [lineage(control), lineage(twin)];
  if (old.length !== next.length || old.some((element, i) => element.tagName !== next[i].tagName)) return false;
  for (let i = 0; i < old.length - 1; i++) {
    if (old[i].hasAttribute("open")) next[i].setAttribute("open", "");
    copyAttributes(old[i], next[i]);
    const children = [...next[i].childNodes];
    const at = children.indexOf(next[i + 1]);
    for (const child of [...old[i].childNodes]) if (child !== old[i + 1]) child.remove();
    old[i + 1].before(...children.slice(0, at));
    old[i + 1].after(...children.slice(at + 1));
  }
  return true;
}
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
function swap(page, unsent2, start2) {
  const focused = document.activeElement;
  const focusedLink = all("a[data-soft]").findIndex((link) => link === focused);
  const top = scrollY;
  const menus = all("details.menu[open], details.part[open]").map((menu) => ({ id: menu.id, top: menu.lastElementChild?.scrollTop ?? 0 }));
  const tableScrolls = all(".scroll").map((table) => table.scrollLeft);
  const legendTop = document.getElementById("legend")?.scrollTop ?? 0;
  const search = (
    /** @type {HTMLInputElement | null} */
    document.getElementById("legend-search")
  );
  document.title = page.title;
  const twin = focused?.id && focused.closest("form.controls") ? page.getElementById(focused.id) : null;
  if (focused instanceof HTMLElement && twin && replaceAround(focused, twin)) follow(focused, twin, focused === unsent2);
  else document.body.replaceWith(page.body);
  for (const { id, top: top2 } of menus) {
    const menu = document.getElementById(id);
    menu?.setAttribute("open", "");
    menu?.lastElementChild?.scrollTo(0, top2);
  }
  for (const [i, table] of all(".scroll").entries()) {
    if (tableScrolls[i]) table.scrollLeft = tableScrolls[i];
  }
  const newSearch = document.getElementById("legend-search");
  if (search && newSearch instanceof HTMLInputElement) {
    newSearch.value = search.value;
    newSearch.setSelectionRange(search.selectionStart, search.selectionEnd);
  }
  start2();
  document.getElementById("legend")?.scrollTo(0, legendTop);
  if (top > 0) {
    for (const part of all(".part")) part.style.contentVisibility = "visible";
  }
  scrollTo(scrollX, top);
  const successor = focused?.id ? document.getElementById(focused.id) : all("a[data-soft]")[focusedLink];
  if (successor !== document.activeElement) successor?.focus({ preventScroll: true });
}

// src/upload.js
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => (
      /** @type {FileSystemFileEntry} */
      entry.file(resolve, reject)
    ));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (
    /** @type {FileSystemDirectoryEntry} */
    entry.createReader()
  );
  const files = [];
  while (true) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inner of batch) files.push(...await filesIn(inner));
  }
}
var importForm = () => (
  /** @type {HTMLFormElement | null} */
  document.querySelector("form.import")
);
function connectUpload(post) {
  const send = async (files, pressed) => {
    const form = importForm();
    if (!form || !(files.length || pressed)) return;
    const body = new FormData(form);
    body.delete("files");
    for (const { file, path } of files) body.append("files", file, path);
    if (pressed) body.append(pressed.name, pressed.value);
    await post(form.action, body);
    for (const [name, value] of new FormData(form)) {
      const field = importForm()?.elements.namedItem(name);
      if (name !== "files" && value !== body.get(name) && field) Object.assign(field, { value });
    }
  };
  let sent = Promise.resolve();
  const add = (files, pressed) => {
    sent = sent.then(() => send(files, pressed));
    return sent;
  };
  document.addEventListener("submit", (event) => {
    if (event.target !== importForm() || !(event.submitter instanceof HTMLButtonElement)) return;
    event.preventDefault();
    add([], event.submitter);
  });
  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !target.files) return;
    add([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = "";
  });
  for (
    const type of
    /** @type {const} */
    ["dragover", "dragleave", "drop"]
  ) {
    document.addEventListener(type, async (event) => {
      if (!importForm()) return;
      event.preventDefault();
      document.getElementById("drop")?.classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      const dropped = [...event.dataTransfer?.items ?? []].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
      const files = [];
      for (const { entry, file } of dropped) {
        if (entry) files.push(...await filesIn(entry));
        else if (file) files.push({ file, path: file.name });
      }
      add(files);
    });
  }
}

// src/app.js
var BUSY_POLL_MS = 150;
var QUESTION_LINKS = ".top nav a, th a, .onward a, .in-force a, .tools a";
var root = document.documentElement;
var darkScheme = matchMedia("(prefers-color-scheme: dark)");
var charts = [];
var loading = null;
var shown = new AbortController();
var pressedEarly = null;
var refreshTimer = 0;
var shownSearch = location.search;
var released = Promise.resolve();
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
function followLegend(params, reloads) {
  freshen(Object.keys(params));
  if (loading) show(rewritten(loading.address, params), loading.why === "refresh" && reloads ? "replace" : loading.why);
  else if (reloads) show(location.href, "replace");
}
function scheduleRefresh(body) {
  clearTimeout(refreshTimer);
  const delay = "busy" in body.dataset ? BUSY_POLL_MS : 1e3 * Number(body.dataset.refresh);
  if (delay) refreshTimer = setTimeout(() => show(location.href, "refresh"), delay);
}
async function show(address, why, init2) {
  clearTimeout(refreshTimer);
  loading?.request.abort();
  const request = new AbortController();
  loading = { address, why, request };
  root.classList.toggle("loading", why !== "refresh");
  try {
    const response = await fetch(address, { ...init2, signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    await released;
    if (request.signal.aborted) return;
    if (response.redirected || !page.querySelector("main")) return location.assign(response.url);
    if (why === "refresh" && response.status === 503) throw new Error("busy");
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
    if (why === "refresh") refreshTimer = setTimeout(() => show(address, why), 5e3);
    else if (init2) alert(`The server could not be reached: ${error}`);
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
function arrive(page, address, why) {
  const { url, version } = page.body.dataset;
  if (why === "push") history.pushState(null, "", url || address);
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
function tell(textContent, tone) {
  const line = document.getElementById("refusal") ?? document.createElement("p");
  Object.assign(line, { id: "refusal", className: `alert ${tone}`, role: tone === "bad" ? "alert" : "status", textContent });
  if (!line.isConnected) document.querySelector("main")?.prepend(line);
}
function refuse(page, fallback) {
  tell(page.getElementById("verdict")?.textContent ?? fallback, "bad");
  const name = page.querySelector("#parameter pre")?.textContent;
  for (const field of all(".controls input[name]")) field.ariaInvalid = field.getAttribute("name") === name ? "true" : null;
}
function copy(link) {
  copyText(link.href, link, "Copy link").catch(() => location.assign(link.href));
}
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
  if (within(event, "select")) return;
  released = new Promise((resolve) => {
    const LONGEST_PRESS_MS = 1500;
    setTimeout(resolve, LONGEST_PRESS_MS);
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});
addEventListener("popstate", () => {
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
