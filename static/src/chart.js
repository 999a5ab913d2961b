// Hands ECharts the option that the server built, with what JSON cannot hold:
// the theme, the formatters, and ends for the axes that follow the legend.
import { leadingBack } from "./address.js";
import { drawLabels } from "./labels.js";
import { graphic, init, registerPostUpdate, setAsPrimitive } from "../vendor/echarts.js";
import { formatNumber, readTheme } from "./theme.js";
import { Zoom, logTicks } from "./zoom.js";

/**
 * These mirror views/chartdata.go and views/option.go.
 * @typedef {[number, number]} Pair
 * @typedef {{tip?: string[], href?: string, label?: string, flagged?: boolean}} Mark
 * @typedef {{id: string, name: string, note: string, label: string, color: string, darkColor: string,
 *   faded?: boolean, linked?: boolean, unlabelled?: boolean, hidden: boolean, tip?: string[], marks: Mark[], span?: Pair[]}} Item
 * @typedef {{scale: "value" | "log" | "time", suffix: string, names?: string[], top?: number}} Axis
 * @typedef {{name: string, type: string, data?: (Pair | {value: Pair} | null)[], label?: object,
 *   markLine?: {label?: object, data?: {name: string, xAxis?: number, yAxis?: number}[]}}} SeriesOption
 * @typedef {{scale: boolean, dataMin?: number, dataMax?: number, axisLabel: object, axisTick: object}} AxisOption
 * @typedef {{grid: Box, xAxis: AxisOption, yAxis: AxisOption, dataZoom: {startValue?: number, endValue?: number}[],
 *   tooltip: object, series: SeriesOption[]}} Option
 * @typedef {{option: Option, items: Item[], axes: Axis[], lineLabels: boolean, framed: boolean}} ChartData
 *
 * @typedef {{left: number, right: number, top: number, bottom: number}} Box
 * @typedef {{item: Item, line: (Pair | null)[], marks: (Pair | null)[]}} Trace an item's places, in the axes' units
 * @typedef {{seriesName?: string, dataIndex: number}} Target
 */

/** How far from a mark, in pixels, the pointer still finds it. */
const HOVER_RADIUS = 16;
/** A chart grows for no more rows than this, as phones refuse a taller canvas. */
const MOST_ROWS = 120;

/** @type {WeakMap<HTMLElement, Chart>} */
const chartsByElement = new WeakMap();
// After ECharts' layout and before its painting, so that the labels never lag.
registerPostUpdate((_, api) => {
  const chart = chartsByElement.get(api.getDom());
  if (chart && !chart.hasBars) drawLabels(chart);
});

/** @param {Axis} axis @param {number} value */
function formatTick({ scale, suffix, names }, value) {
  if (names) return names[value];
  return formatNumber(scale === "log" ? 10 ** value : value) + suffix;
}

/** As a template, "{b}" would go on to fill in any braces in the name. @param {{name: string}} datum */
const literalName = ({ name }) => name;

export class Chart {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    /** @type {ChartData} */
    this.data = JSON.parse(document.getElementById(`${element.id}-data`)?.textContent ?? "");
    const { option, items } = this.data;
    this.hasBars = option.series.some(({ type }) => type === "bar");
    /** @type {Trace[]} */
    this.traces = items.map((item) => ({ item, line: [], marks: [] }));
    for (const { name, type, data } of option.series) {
      if (!data) continue;
      setAsPrimitive(data); // or ECharts copies every point, several times
      const trace = this.traces[Number(name)];
      if (type === "line") trace.line = trace.line.concat(null, /** @type {Trace["line"]} */ (data));
      else trace.marks = data.map((datum) => (datum && "value" in datum ? datum.value : datum));
    }
    /** @type {Item | null} */
    this.highlighted = null;
    /** The layout that ECharts was last given. */
    this.laidOut = {};
    this.makeRoomForRows();
    this.theme = readTheme();
    this.echarts = init(element, this.echartsTheme(), { useCoarsePointer: true, pointerSize: 2 * HOVER_RADIUS });
    this.labels = new graphic.Group({ silent: true });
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
    const holder = /** @type {HTMLElement} */ (this.element.closest(".stage") ?? this.element.closest("figure"));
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
      splitLine: { lineStyle: { color: grid } },
    };
    return {
      color: this.data.items.map((item) => this.color(item)),
      textStyle: { fontFamily: font },
      valueAxis: axis,
      timeAxis: axis,
      bar: { label: { color: ink, opacity: 1 } },
      markLine: { lineStyle: { color: quiet, type: [4, 4] }, label: { color: quiet, textBorderColor: panel, textBorderWidth: 3 } },
      markArea: { itemStyle: { color: edge, opacity: 0.17 } },
      tooltip: { backgroundColor: panel, padding: [8, 10], borderRadius: 6, textStyle: { color: ink, fontSize: 12, fontFamily: font } },
    };
  }

  addFormatters() {
    const { option, axes } = this.data;
    Object.assign(option.tooltip, { formatter: (/** @type {Target} */ target) => this.tooltip(target) });
    for (const series of option.series) {
      if (series.label) Object.assign(series.label, { formatter: literalName });
      if (series.markLine) series.markLine.label = { formatter: literalName };
    }
    for (const [dimension, { axisLabel }] of [option.xAxis, option.yAxis].entries()) {
      const axis = axes[dimension];
      if (axis.scale === "time" || (axis.names && this.hasBars)) continue;
      Object.assign(axisLabel, { formatter: (/** @type {number} */ value) => formatTick(axis, value) });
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
    const seriesName = (/** @type {Item} */ named) => String(this.data.items.indexOf(named));
    if (this.highlighted) this.echarts.dispatchAction({ type: "downplay", seriesName: seriesName(this.highlighted) });
    if (item) this.echarts.dispatchAction({ type: "highlight", seriesName: seriesName(item) });
    this.highlighted = item;
    if (!this.hasBars) drawLabels(this);
  }

  /** An element, as ECharts would take a string for markup. @param {Target} target */
  tooltip({ seriesName, dataIndex }) {
    const item = this.data.items[Number(seriesName)];
    const tip = document.createElement("div");
    for (const line of [item.label, ...(item.marks[dataIndex]?.tip ?? []), ...(item.tip ?? [])]) {
      tip.appendChild(document.createElement("div")).textContent = line;
    }
    return tip;
  }

  followClicks() {
    /** @type {Mark | undefined} */
    let tapped;
    this.echarts.getZr().on("click", ({ target }) => {
      if (!target) tapped = undefined;
    });
    this.echarts.on("click", ({ seriesName, dataIndex, event }) => {
      const mark = this.data.items[Number(seriesName)].marks[dataIndex];
      const click = /** @type {MouseEvent} */ (event?.event);
      // On a touch screen the first tap shows the tooltip, and the second follows it.
      const isFirstTap = event?.zrByTouch && mark !== tapped;
      tapped = mark;
      if (!mark?.href || isFirstTap) return;
      // No other page may be shown in a frame.
      if (click.ctrlKey || click.metaKey || document.body.matches(".embed")) open(leadingBack(mark.href));
      else location.assign(leadingBack(mark.href));
    });
  }
}
