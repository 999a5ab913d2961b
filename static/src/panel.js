// A chart over time. The server builds its option; the time axis and the shading follow the clock.
import { formatTime } from "./clock.js";
import { init, setAsPrimitive } from "../vendor/echarts.js";
import { formatNumber, readTheme } from "./theme.js";

/**
 * These mirror views/panel.go.
 * @typedef {import("./clock.js").Span} Span
 * @typedef {{name: string, data?: Span[], markLine?: object}} Line
 * @typedef {{axisLabel: object, axisTick: object}} Axis
 * @typedef {{grid: {left: number, right: number}, xAxis: Axis, yAxis: Axis, series: Line[]}} Option
 * @typedef {{option: Option, colors: [string, string][], unit: string}} PanelData
 */

/** A log has a line every ten seconds. Further than this from a sample, the cursor reads nothing. */
const LEAST_REACH = 10;

/** @param {number} value */
const formatTick = (value) => (value >= 1000 && value < 1e6 ? `${formatNumber(value / 1000)}k` : formatNumber(value));

/** @param {Span[]} samples by time @param {number} at */
function nearest(samples, at) {
  let [low, high] = [0, samples.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (samples[middle][0] < at) low = middle;
    else high = middle;
  }
  return high > 0 && samples[high][0] - at < at - samples[low][0] ? samples[high] : samples[low];
}

export class Panel {
  /** @param {HTMLElement} figure @param {import("./clock.js").Clock} clock */
  constructor(figure, clock) {
    this.figure = figure;
    this.clock = clock;
    this.element = /** @type {HTMLElement} */ (figure.querySelector(".timed"));
    this.data = this.dataIn(document);
    this.echarts = init(/** @type {HTMLElement} */ (figure.querySelector(".lines")));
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
    /** @type {PanelData} */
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
    /** @param {Axis} axis @param {object} labels */
    const themed = (axis, labels) => ({
      ...axis,
      axisLabel: { ...axis.axisLabel, color: quiet, fontSize: 11, ...labels },
      splitLine: { lineStyle: { color: grid } },
    });
    const markLine = { lineStyle: { color: ink, type: [4, 4] }, label: { show: false } };
    const series = option.series.map((line, i) =>
      (line.markLine ? { ...line, markLine: { ...line.markLine, ...markLine } } : { ...line, color: colors[i][Number(dark)] }));
    const shades = this.clock.shades.filter(({ span }) => span[0] < max && span[1] > min).map(({ span, label }) => {
      const [from, to] = [Math.max(span[0], min), Math.min(span[1], max)];
      const fits = ((right - left) * (to - from)) / (max - min) > 6 * label.length;
      return [{ xAxis: from, name: fits ? label : "" }, { xAxis: to }];
    });
    const markArea = {
      data: shades,
      itemStyle: { color: edge, opacity: 0.17 },
      label: { position: "insideTop", color: quiet, opacity: 1, fontSize: 11 },
    };
    this.echarts.setOption({
      ...option,
      textStyle: { fontFamily: font },
      xAxis: { ...themed(option.xAxis, { customValues, formatter: formatTime }), min, max, axisTick: { show: false, customValues } },
      yAxis: themed(option.yAxis, { formatter: formatTick }),
      legend: { show: false, selected: Object.fromEntries(this.entries.map((entry, i) => [i, entry.ariaPressed === "true"])) },
      series: [...series, { type: "line", silent: true, markArea }],
    }, { notMerge: true });
    this.element.dataset.shown = `${min},${max}`;
  }

  /** Writes each line's value at a time into the legend. @param {number | null} at */
  point(at) {
    const reach = Math.max(LEAST_REACH, (this.clock.shown[1] - this.clock.shown[0]) / 100);
    for (const [i, output] of this.figure.querySelectorAll("output").entries()) {
      const sample = at === null ? undefined : nearest(this.data.option.series[i].data ?? [], at);
      const isNear = sample && at !== null && Math.abs(sample[0] - at) <= reach;
      output.textContent = isNear ? formatNumber(Number(sample[1].toPrecision(3))) : "";
    }
  }

  dispose() {
    this.echarts.dispose();
  }
}
