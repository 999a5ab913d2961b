// Draws the charts that the server describes. All the numbers come from there:
// this only styles them, and handles hovering, clicking and zooming.
import { drawOverlay, formatTick, readTheme } from "./overlay.js";
import { init } from "./vendor/echarts.js";

/**
 * @typedef {{tip?: string[], href?: string, label?: string, minor?: boolean, flagged?: boolean}} Mark
 * @typedef {{id: string, name: string, note: string, label: string, colors: [string, string], dash: number[] | null,
 *   faded: boolean, bar: boolean, unlabelled: boolean, hidden: boolean, tip: string[] | null, marks: Mark[]}} Item
 * @typedef {{data: {value: [number, number] | "-"}[], symbol?: string, lineStyle?: {width?: number}}} SeriesOption
 * @typedef {{name?: string, type: string, scale?: boolean}} AxisOption
 * @typedef {{option: {series: SeriesOption[], xAxis: AxisOption[], yAxis: AxisOption[]}, items: Item[],
 *   guides: {vertical: boolean, value: number, label: string}[], band: number, names: string[] | null,
 *   suffixes: [string, string], lineLabels: boolean, framed: boolean, zoom: number[] | null, title: string, stamp: string}} ChartData
 * @typedef {{item: Item, color: string, symbol: Path2D, bold: boolean, line: ([number, number] | null)[], marks: [number, number][]}} Drawn
 */

const HOVER_RADIUS = 16;
const DAY = 864e5;

/** @param {SeriesOption | undefined} series @returns {number[][]} */
const placesOf = (series) => (series?.data ?? []).flatMap(({ value }) => (value === "-" ? [] : [value]));

/** Gives the least and greatest x, and y, or nothing for an empty series. @param {SeriesOption} series */
function extentOf(series) {
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  for (const { value } of series.data ?? []) {
    if (value === "-") continue;
    left = Math.min(left, value[0]);
    right = Math.max(right, value[0]);
    bottom = Math.min(bottom, value[1]);
    top = Math.max(top, value[1]);
  }
  return left > right ? [[], []] : [[left, right], [bottom, top]];
}

/** Splits a line at its gaps. @param {SeriesOption} line */
function stretchesOf(line) {
  /** @type {number[][][]} */
  const stretches = [[]];
  for (const { value } of line.data ?? []) {
    if (value === "-") stretches.push([]);
    else stretches[stretches.length - 1].push(value);
  }
  return stretches.filter((places) => places.length > 1);
}

/** Gives round values for a log axis, finer the shorter it is. @param {number} min @param {number} max */
function logTicks(min, max) {
  const decades = Math.log10(max / min);
  const steps = decades > 4 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
  const powers = Array.from({ length: Math.ceil(decades) + 1 }, (_, i) => 10 ** (Math.floor(Math.log10(min)) + i));
  return powers.flatMap((power) => steps.map((step) => step * power)).filter((tick) => tick >= min && tick <= max);
}

export class Chart {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    /** @type {ChartData} */
    this.data = JSON.parse(document.getElementById(`${element.id}-data`)?.textContent ?? "");
    this.theme = readTheme();
    /** @type {string | null} */
    this.highlighted = null;
    /** @type {Drawn[]} what is on screen, in pixels */
    this.drawn = [];
    /** @type {{key: string, items: Item[], strokes: {item: Item, shape: {attr: (changes: object) => unknown}}[]} | null} what ECharts last drew */
    this.laidOut = null;
    this.box = { left: 0, right: 0, top: 0, bottom: 0 };
    /** @type {(value: number[]) => [number, number]} */
    this.toPixel = () => [0, 0];
    /** @type {(zoom: number[] | null) => void} */
    this.onZoom = () => {};

    this.echarts = init(element);
    this.overlay = this.addBeside("canvas", "");
    this.tip = this.addBeside("div", "tip");
    this.brush = this.addBeside("div", "brush");
    this.tip.hidden = this.brush.hidden = true;
    this.listen();
    this.draw();
    this.resizes = new ResizeObserver(() => {
      if (element.clientWidth !== this.echarts.getWidth() || element.clientHeight !== this.echarts.getHeight()) {
        this.echarts.resize();
        this.draw();
      }
    });
    this.resizes.observe(element);
    element.dataset.ready = "true";
  }

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {string} className
   */
  addBeside(tag, className) {
    const added = Object.assign(document.createElement(tag), { className });
    this.element.parentElement?.append(added);
    return added;
  }

  dispose() {
    this.resizes.disconnect();
    this.echarts.dispose();
  }

  /** Draws everything anew. */
  draw() {
    [this.theme, this.box, this.laidOut] = [readTheme(), this.measureBox(), null];
    this.update();
  }

  /** Shows the legend's state. ECharts lays the chart out again only if the axes would move. */
  update() {
    const { items, option } = this.data;
    const shown = items.flatMap((item, i) => (item.hidden ? [] : [{ item, line: option.series[2 * i], marks: option.series[2 * i + 1] }]));
    const corners = this.corners(shown.flatMap(({ line, marks }) => [marks, line]));
    const axes = [this.axis(0, corners), this.axis(1, corners)];
    const key = JSON.stringify(axes);
    if (this.laidOut?.key !== key || shown.some(({ item }) => !this.laidOut?.items.includes(item))) {
      this.laidOut = { key, items: shown.map(({ item }) => item), strokes: this.layOut(shown, axes) };
    }
    for (const { item, shape } of this.laidOut.strokes) shape.attr({ ignore: item.hidden, style: { opacity: this.opacity(item) } });
    this.echarts.getZr().flush();
    this.drawn = shown.map(({ item, line, marks }) => ({
      item,
      color: this.color(item),
      symbol: new Path2D(marks.symbol?.replace("path://", "")),
      bold: (line.lineStyle?.width ?? 0) > 2,
      line: (line.data ?? []).map(({ value }) => (value === "-" ? null : this.toPixel(value))),
      marks: placesOf(marks).map(this.toPixel),
    }));
    drawOverlay(this);
  }

  /**
   * Has ECharts draw the axes and lines, and gives each stretch's shape.
   * @param {{item: Item, line: SeriesOption}[]} shown
   * @param {object[]} axes
   */
  layOut(shown, [xAxis, yAxis]) {
    const { left, top, right } = this.box;
    const stretches = shown.flatMap(({ item, line }) => stretchesOf(line).map((coords) => ({ item, coords, lineStyle: this.lineStyle(item, line) })));
    const depth = (/** @type {typeof stretches[0]} */ { item, lineStyle }) => (item.faded ? 0 : lineStyle.width);
    stretches.sort((a, b) => depth(a) - depth(b));
    // One series holds every line, as each series costs ECharts milliseconds.
    const data = stretches.map(({ coords, lineStyle }) => ({ coords, lineStyle }));
    const series = { type: "lines", coordinateSystem: "cartesian2d", polyline: true, silent: true, progressive: 0, data };
    const grid = { left, top, right: this.echarts.getWidth() - right, bottom: 48, outerBoundsMode: "none" };
    this.echarts.setOption({ animation: false, useUTC: true, textStyle: { fontFamily: this.theme.font }, grid, xAxis, yAxis, series }, { notMerge: true });
    this.toPixel = this.projection();
    const shapes = this.echarts.getZr().storage.getDisplayList(true, true).filter(({ type }) => type === "polyline");
    return stretches.map(({ item }, i) => ({ item, shape: shapes[i] }));
  }

  /** Gives the plot's edges, in pixels. */
  measureBox() {
    const { items, names } = this.data;
    const [width, height] = [this.echarts.getWidth(), this.echarts.getHeight()];
    const longestName = Math.max(0, ...(names ?? []).map((name) => name.length));
    return {
      left: names ? Math.min(24 + 7.2 * longestName, 0.45 * width) : 66,
      right: width - (items.some((item) => item.bar) ? 96 : 22),
      top: names ? 24 : 36,
      bottom: height - 48,
    };
  }

  /** @param {Item} item */
  color(item) {
    return item.colors[this.theme.dark ? 1 : 0];
  }

  /** @param {Item} item */
  opacity(item) {
    if (this.highlighted) return item.id === this.highlighted ? 1 : 0.12;
    return item.faded ? 0.42 : 1;
  }

  /** Asks ECharts for two places and scales between them, as asking for each of thousands is slow. */
  projection() {
    const axes = [this.data.option.xAxis[0], this.data.option.yAxis[0]];
    const [from, to] = [[1, 1], axes.map(({ type }) => (type === "time" ? 2e12 : 10))];
    const [a, b] = [from, to].map((value) => /** @type {number[]} */ (this.echarts.convertToPixel({ gridIndex: 0 }, value)));
    const [x, y] = axes.map(({ type }, d) => {
      const spaced = type === "log" ? Math.log : Number;
      const slope = (b[d] - a[d]) / (spaced(to[d]) - spaced(from[d]));
      return (/** @type {number} */ value) => a[d] + slope * (spaced(value) - spaced(from[d]));
    });
    return (/** @type {number[]} */ value) => /** @type {[number, number]} */ ([x(value[0]), y(value[1])]);
  }

  /**
   * Frames a run and its baseline, which larger context would squeeze into a corner.
   * @param {0 | 1} dimension
   */
  frame(dimension) {
    const { items, option } = this.data;
    /** @param {(item: Item) => boolean} test */
    const largest = (test) =>
      Math.max(0, ...items.map((item, i) => (item.hidden || !test(item) ? 0 : Math.max(0, ...(option.series[2 * i + 1].data ?? []).map(({ value }) => Number(value[dimension]))))));
    const subject = largest((item) => !item.faded);
    if (!subject || largest(() => true) < 1.3 * subject) return {};
    const step = 10 ** Math.floor(Math.log10(subject)) / 2;
    return { max: Math.ceil((1.1 * subject) / step) * step };
  }

  /**
   * Gives the ends of an axis, where ECharts' own would waste room.
   * @param {0 | 1} dimension
   * @param {string} type
   * @param {number[][]} corners
   * @returns {{min?: number, max?: number}}
   */
  ends(dimension, type, corners) {
    const { zoom } = this.data;
    const [least, most] = corners.map((corner) => corner[dimension]);
    if (zoom) return { min: zoom[2 * dimension], max: zoom[2 * dimension + 1] };
    if (type === "value") return this.data.framed ? this.frame(dimension) : {};
    if (type === "log") return least > 0 ? { min: least / 1.2, max: most * 1.2 } : {};
    const margin = Math.max(DAY, 0.02 * (most - least));
    return { min: least - margin, max: most + margin };
  }

  /** @param {0 | 1} dimension @param {number[][]} corners */
  axis(dimension, corners) {
    const { option, names, suffixes } = this.data;
    const given = (dimension ? option.yAxis : option.xAxis)[0];
    const { quiet, grid, edge } = this.theme;
    if (dimension && names) return { type: "value", min: -0.5, max: names.length - 0.5, inverse: true, show: false };
    const time = given.type === "time";
    const { min, max } = this.ends(dimension, given.type, corners);
    const ticks = given.type === "log" && min && max ? { customValues: logTicks(min, max) } : {};
    return {
      ...given,
      min,
      max,
      dataMin: corners[0][dimension],
      dataMax: corners[1][dimension],
      ...(time && { minInterval: DAY }),
      splitNumber: Math.max(time || names ? 2 : 4, Math.round(dimension ? this.echarts.getHeight() / 90 : (this.box.right - this.box.left) / 120)),
      name: dimension ? "" : given.name,
      nameTextStyle: { color: quiet },
      axisLine: { show: !dimension, onZero: false, lineStyle: { color: edge } },
      axisTick: { show: false, ...ticks },
      splitLine: { show: true, lineStyle: { color: grid } },
      axisLabel: {
        color: quiet,
        hideOverlap: true,
        ...ticks,
        // An end that we set is no round number.
        ...(!ticks.customValues && { showMinLabel: min === undefined, showMaxLabel: max === undefined }),
        formatter: time ? "{yyyy}-{MM}-{dd}" : (/** @type {number} */ value) => formatTick(value) + suffixes[dimension],
      },
    };
  }

  /** @param {Item} item @param {SeriesOption} line */
  lineStyle(item, line) {
    const rowHeight = (this.box.bottom - this.box.top) / (this.data.names?.length ?? 1);
    const width = item.bar ? Math.min(22, 0.62 * rowHeight) : (line.lineStyle?.width ?? 2);
    return { color: this.color(item), opacity: this.opacity(item), width, type: item.dash ?? "solid", join: "bevel" };
  }

  /**
   * Gives the least and the greatest corner of some series, the guides and the band.
   * @param {SeriesOption[]} series
   */
  corners(series) {
    const { guides, band } = this.data;
    const extents = series.map(extentOf);
    const [xs, ys] = [0, 1].map((d) => extents.flatMap((extent) => extent[d]));
    for (const { vertical, value } of guides) (vertical ? xs : ys).push(value);
    if (band) ys.push(1.6 * band, -1.6 * band);
    return [Math.min, Math.max].map((end) => [xs, ys].map((values) => (values.length ? end(...values) : 1)));
  }

  /** @param {number} x @param {number} y */
  inside(x, y) {
    const { left, right, top, bottom } = this.box;
    return x >= left - 1 && x <= right + 1 && y >= top - 1 && y <= bottom + 1;
  }

  /** Gives the mark nearest to the pointer. @param {MouseEvent} event */
  markAt({ offsetX, offsetY }) {
    let [nearest, distance] = [/** @type {{item: Item, mark: Mark} | null} */ (null), HOVER_RADIUS];
    for (const { item, marks } of this.drawn) {
      for (const [i, [x, y]] of marks.entries()) {
        const away = Math.hypot(item.bar && offsetX < x ? 0 : x - offsetX, y - offsetY);
        if (away < distance && this.inside(x, y)) [nearest, distance] = [{ item, mark: item.marks[i] }, away];
      }
    }
    return nearest;
  }

  /** @param {MouseEvent} event */
  showTip(event) {
    const found = this.markAt(event);
    this.tip.hidden = !found;
    this.element.querySelector("canvas")?.style.setProperty("cursor", found?.mark.href ? "pointer" : "crosshair");
    if (!found) return;
    const lines = [found.item.label || found.item.name, ...(found.mark.tip ?? []), ...(found.item.tip ?? [])];
    this.tip.replaceChildren(...lines.map((textContent) => Object.assign(document.createElement("div"), { textContent })));
    const fit = (/** @type {number} */ at, /** @type {number} */ size, /** @type {number} */ room) =>
      `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
    this.tip.style.left = fit(event.offsetX, this.tip.offsetWidth, this.element.clientWidth);
    this.tip.style.top = fit(event.offsetY, this.tip.offsetHeight, this.element.clientHeight);
  }

  listen() {
    /** @type {[number, number] | null} */
    let start = null;
    const on = this.element.addEventListener.bind(this.element);
    on("pointerdown", (event) => (start = event.button === 0 ? [event.offsetX, event.offsetY] : null));
    on("pointerleave", (event) => {
      start = null;
      this.brush.hidden = true;
      if (event.pointerType === "mouse") this.tip.hidden = true;
    });
    on("pointermove", (event) => {
      if (event.pointerType !== "mouse") return;
      // A bar must keep its zero, so a chart of them has no zoom.
      if (!start || this.data.items[0]?.bar || Math.hypot(event.offsetX - start[0], event.offsetY - start[1]) < 8) return this.showTip(event);
      const [left, top] = [Math.min(start[0], event.offsetX), Math.min(start[1], event.offsetY)];
      const [width, height] = [Math.abs(event.offsetX - start[0]), Math.abs(event.offsetY - start[1])];
      Object.assign(this.brush.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
      [this.brush.hidden, this.tip.hidden] = [false, true];
    });
    on("pointerup", (event) => {
      const [from, dragged] = [start, !this.brush.hidden];
      [start, this.brush.hidden] = [null, true];
      if (!from) return;
      if (dragged) return this.zoomTo(from, [event.offsetX, event.offsetY]);
      // On a touch screen the first tap shows the tooltip, and the second follows it.
      const before = this.tip.hidden ? "" : this.tip.textContent;
      this.showTip(event);
      const href = this.markAt(event)?.mark.href;
      if (!href || (event.pointerType !== "mouse" && before !== this.tip.textContent)) return;
      if (event.ctrlKey || event.metaKey) open(href);
      else location.assign(href);
    });
    on("dblclick", () => this.setZoom(null));
  }

  /** Zooms to the box between two corners, in pixels. @param {number[]} a @param {number[]} b */
  zoomTo(a, b) {
    if (Math.abs(a[0] - b[0]) < 6 || Math.abs(a[1] - b[1]) < 6) return;
    const [from, to] = [a, b].map((corner) => /** @type {number[]} */ (this.echarts.convertFromPixel({ gridIndex: 0 }, corner)));
    const ends = [0, 1].flatMap((d) => [Math.min(from[d], to[d]), Math.max(from[d], to[d])]);
    this.setZoom(ends);
  }

  zoomIn() {
    const { left, right, top, bottom } = this.box;
    const [dx, dy] = [(right - left) / 6, (bottom - top) / 6];
    this.zoomTo([left + dx / 2, top + 1.5 * dy], [right - 1.5 * dx, bottom - dy / 2]);
  }

  /** Zooms out to take in the context too. */
  fitAll() {
    const { items, option } = this.data;
    const [least, most] = this.corners(option.series.filter((_, i) => !items[i >> 1].hidden));
    const ends = [option.xAxis[0], option.yAxis[0]].flatMap(({ type }, d) => (type === "log" ? [least[d] / 1.2, most[d] * 1.2] : [0, most[d] * 1.04]));
    this.setZoom(ends);
  }

  /** @param {number[] | null} zoom */
  setZoom(zoom) {
    this.data.zoom = zoom?.map((end) => Number(end.toPrecision(8))) ?? null;
    this.draw();
    this.onZoom(this.data.zoom);
  }
}
