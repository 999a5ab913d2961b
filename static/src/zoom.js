// Decides what part of a chart is in view. ECharts' dataZoom shows it, and
// moves it for the wheel and for a drag. This adds the box and the pinch, and
// keeps from ECharts the gestures that are meant to scroll the page.

/**
 * @typedef {import("./chart.js").Chart} Chart
 * @typedef {import("./chart.js").Pair} Pair
 * @typedef {Pair[]} Area the ends of x and of y, in the axes' units: exponents, on a log axis
 */

const DAY = 864e5;
/** A gesture has ended when the view has stood still for so long. */
const SETTLE_MS = 200;
/** A shorter drag, in pixels, is a click. */
const MIN_DRAG = 6;

/** Gives the round number that ECharts would step by. @param {number} step */
function roundStep(step) {
  const power = 10 ** Math.floor(Math.log10(step));
  const limits = [[1.5, 1], [2.5, 2], [4, 3], [7, 5], [Infinity, 10]];
  return power * (limits.find(([limit]) => step / power < limit)?.[1] ?? 1);
}

/** Gives the exponents of round values, finer the shorter the axis is. @param {Pair} ends */
export function logTicks([min, max]) {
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

/** Gives the least and the greatest value of the items that are on. @param {Chart["data"]["items"]} items @param {number} dimension */
function spanOf(items, dimension) {
  const ends = items.flatMap(({ hidden, span }) => (hidden || !span ? [] : span[dimension]));
  return { least: Math.min(...ends), most: Math.max(...ends) };
}

/** @param {Area} a @param {Area} b */
function isSame(a, b) {
  return a.every(([min, max], i) => Math.abs(min - b[i][0]) + Math.abs(max - b[i][1]) < (max - min) / 1000);
}

/** An axis' very ends get no label, so a round end must lie just within it. @param {Pair} ends @returns {Pair} */
function widen([min, max]) {
  const margin = (max - min) / 1e6;
  return [min - margin, max + margin];
}

/** @param {TouchList} touches @returns {{centre: Pair, spread: number}} */
function grip(touches) {
  const [a, b = a] = touches;
  const spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  return { centre: [(a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2], spread };
}

export class Zoom {
  /** @param {Chart} chart */
  constructor(chart) {
    this.chart = chart;
    const { dataZoom } = chart.data.option;
    /** @type {Area | null} what the reader chose, if anything */
    this.chosen = null;
    if (dataZoom.some(({ startValue }) => startValue !== undefined)) {
      this.chosen = this.home().map(([min, max], i) => [dataZoom[i]?.startValue ?? min, dataZoom[i]?.endValue ?? max]);
    }
    this.canPan = false;
    this.timer = 0;
    /** @type {(zoom: number[] | null) => void} takes left, right, bottom and top, as a link gives them */
    this.onChange = () => {};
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
    /** @param {any} event */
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
      const margin = scale === "log" ? Math.log10(1.2) : Math.max(DAY, 0.02 * (most - least));
      return { ends: [least - margin, most + margin] };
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
      return [min, Math.min(max, Math.ceil((1.1 * most) / step) * step)];
    });
  }

  /** Gives the area to show, the extent that it may move in, and the longest steps for the axes. */
  fit() {
    const view = this.chosen ?? this.home();
    /** @type {Area} */
    const extent = this.whole().map(([min, max], i) => [Math.min(min, view[i][0]), Math.max(max, view[i][1])]);
    this.canPan = this.chosen !== null && !isSame(view, extent);
    this.chart.element.classList.toggle("pannable", this.canPan);
    // A link may zoom far out, where the usual steps would be too many.
    const steps = isSame(extent, this.whole()) ? [this.fullAxis(0).step, this.fullAxis(1).step] : [];
    return { view: view.map(widen), extent: extent.map(widen), steps };
  }

  /** Gives the area between two corners, in pixels. @param {number[]} a @param {number[]} b @returns {Area} */
  between(a, b) {
    const [from, to] = [a, b].map((corner) => /** @type {number[]} */ (this.chart.echarts.convertFromPixel({ gridIndex: 0 }, corner)));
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
    const wanted = home.map((ends, i) => (area && !axes[i].names ? area[i] : ends));
    const written = wanted.map(([min, max], i) => {
      if (axes[i].scale === "log") return [min, max].map((end) => Number((10 ** end).toPrecision(7)));
      const unit = 10 ** Math.floor(Math.log10(max - min) - 3);
      return [min, max].map((end) => Number((Math.round(end / unit) * unit).toPrecision(13)));
    });
    const rounded = /** @type {Area} */ (written.map((ends, i) => (axes[i].scale === "log" ? ends.map(Math.log10) : ends)));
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
    /** @type {Pair | null} */
    let start = null;
    element.addEventListener("pointerdown", (event) => {
      if (event.pointerType !== "mouse" || event.button !== 0 || (this.canPan && !event.shiftKey)) return;
      start = this.inPlot(event.clientX, event.clientY);
      /** @type {Element} */ (event.target).setPointerCapture(event.pointerId);
    });
    this.intercept("mousemove", () => start !== null);
    this.intercept("pointermove", (event) => {
      if (!start) return false;
      const [x, y] = this.inPlot(event.clientX, event.clientY);
      const width = Math.abs(x - start[0]);
      const height = Math.abs(y - start[1]);
      brush.hidden = Math.min(width, height) < MIN_DRAG;
      brush.style.cssText = `left: ${Math.min(x, start[0])}px; top: ${Math.min(y, start[1])}px; width: ${width}px; height: ${height}px`;
      if (!brush.hidden) echarts.dispatchAction({ type: "hideTip" });
      return true;
    });
    element.addEventListener("pointerup", (event) => {
      if (start && !brush.hidden) this.choose(this.between(start, this.inPlot(event.clientX, event.clientY)));
    });
    element.addEventListener("lostpointercapture", () => {
      start = null;
      brush.hidden = true;
    });
  }

  /** One finger scrolls the page, unless it sets out sideways on a zoomed chart. Two fingers pinch and pan. */
  listenForTouch() {
    /** @type {{centre: Pair, spread: number, view: Area, isPan?: boolean}} */
    let start;
    this.intercept("touchstart", (event) => {
      const isPinch = event.touches.length > 1;
      start = { ...grip(event.touches), view: this.view(), isPan: isPinch ? false : undefined };
      if (isPinch) this.chart.echarts.dispatchAction({ type: "hideTip" });
      return isPinch;
    });
    this.intercept("touchmove", (event) => {
      const now = grip(event.touches);
      if (start.spread && now.spread && event.cancelable) {
        event.preventDefault();
        this.pinch(start, now);
      }
      start.isPan ??= this.canPan && Math.abs(now.centre[0] - start.centre[0]) > Math.abs(now.centre[1] - start.centre[1]);
      return !start.isPan;
    });
  }

  /**
   * Keeps under the fingers what they took hold of. ECharts' own pinch cannot
   * pan, and zooms by a tenth at each event however little the fingers moved.
   * @param {{centre: Pair, spread: number, view: Area}} start
   * @param {{centre: Pair, spread: number}} now
   */
  pinch(start, now) {
    const { left, right, top, bottom } = this.chart.box;
    const [from, to] = [start, now].map(({ centre }) => {
      const [x, y] = this.inPlot(...centre);
      return [(x - left) / (right - left), (bottom - y) / (bottom - top)];
    });
    const batch = this.chart.data.option.dataZoom.map((_, i) => {
      const [min, max] = start.view[i];
      const length = ((max - min) * start.spread) / now.spread;
      const startValue = min + from[i] * (max - min) - to[i] * length;
      return { dataZoomIndex: i, startValue, endValue: startValue + length };
    });
    this.chart.echarts.dispatchAction({ type: "dataZoom", batch });
  }
}
