// Names lines and points where the names cover least. ECharts can put a label
// only at a line's end or on one side of its points, and drop what overlaps.
import { graphic } from "../vendor/echarts.js";

/**
 * @typedef {import("./chart.js").Chart} Chart
 * @typedef {import("./chart.js").Item} Item
 * @typedef {import("./chart.js").Pair} Pair
 * @typedef {{x: number, y: number, width: number}} Place the top left corner of a line of text
 */

const LINE_HEIGHT = 15;
const MAX_LINE_LABELS = 30;
/** A line's label has a dash of its colour, as a square would pass for a point. */
const DASH_WIDTH = 9;
/** The outline that keeps a label readable over a line. */
const HALO = 3;
const PHONE_WIDTH = 600;
/** The layer over all series. */
const LAYER = 1e6;

/** @param {Place} a @param {Place} b */
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < LINE_HEIGHT;

/**
 * Gives points along a line, in pixels, at least every ten or so.
 * @param {(Pair | null)[]} line
 * @param {(place: Pair) => Pair} toPixel
 */
function trail(line, toPixel) {
  /** @type {Pair[]} */
  const points = [];
  /** @type {Pair | null} */
  let from = null;
  line.forEach((place) => {
    const to = place && toPixel(place);
    if (from && to) {
      const dx = to[0] - from[0];
      const dy = to[1] - from[1];
      const steps = Math.min(100, Math.round(Math.sqrt(dx * dx + dy * dy) / 10));
      for (let n = 1; n < steps; n++) points.push([from[0] + (dx * n) / steps, from[1] + (dy * n) / steps]);
    }
    if (to) points.push(to);
    from = to;
  });
  return points;
}

/**
 * Gives a function that counts the points under a place. Running sums over a
 * grid make each count four look-ups, as every label tries dozens of places.
 * @param {Pair[]} points
 * @param {number} width
 * @param {number} height
 */
function inkCounter(points, width, height) {
  const CELL = 4;
  const columns = Math.ceil(width / CELL) + 2;
  const rows = Math.ceil(height / CELL) + 2;
  const sums = new Int32Array(columns * rows);
  /** @param {number} pixel @param {number} count */
  const index = (pixel, count) => Math.min(Math.max(Math.ceil(pixel / CELL), 0), count - 1);
  /** @param {number} x @param {number} y */
  const cell = (x, y) => index(y, rows) * columns + index(x, columns);
  points.forEach((at) => sums[cell(at[0], at[1])]++);
  for (let row = 0; row < rows; row++) {
    let across = 0;
    for (let i = row * columns; i < (row + 1) * columns; i++) {
      across += sums[i];
      sums[i] = across + (row ? sums[i - columns] : 0);
    }
  }
  return (/** @type {Place} */ { x, y, width }) => {
    const right = x + width;
    const bottom = y + LINE_HEIGHT;
    return sums[cell(right, bottom)] - sums[cell(x - CELL, bottom)] - sums[cell(right, y - CELL)] + sums[cell(x - CELL, y - CELL)];
  };
}

/** Replaces the chart's labels with those for its present view. @param {Chart} chart */
export function drawLabels(chart) {
  const { box, theme, data, highlighted, labels } = chart;
  const width = chart.echarts.getWidth();
  const [[left, right], [bottom, top]] = chart.zoom.view();
  const [yAtTop, yAtBottom] = data.axes[1].names ? [bottom, top] : [top, bottom];
  const xScale = (box.right - box.left) / (right - left);
  const yScale = (box.bottom - box.top) / (yAtBottom - yAtTop);
  /** @param {Pair} place @returns {Pair} */
  const toPixel = (place) => [box.left + (place[0] - left) * xScale, box.top + (place[1] - yAtTop) * yScale];
  /** @param {Pair | null} at @returns {at is Pair} */
  const isInView = (at) => at !== null && at[0] > box.left - 1 && at[0] < box.right + 1 && at[1] > box.top - 1 && at[1] < box.bottom + 1;
  /** @param {Item} item */
  const prominence = (item) => {
    if (highlighted) return item === highlighted ? 1 : 0.12;
    return item.faded ? 0.42 : 1;
  };
  const traces = chart.traces
    .filter(({ item }) => !item.hidden)
    .sort((a, b) => prominence(b.item) - prominence(a.item) || Number(b.item.linked ?? 0) - Number(a.item.linked ?? 0))
    .map(({ item, line, marks }) => ({
      item,
      line: trail(line, toPixel).filter(isInView),
      marks: marks.map((at) => at && toPixel(at)),
    }));
  const ink = traces.flatMap(({ line, marks }) => line.concat(marks.filter(isInView)));
  const covered = inkCounter(ink, width, chart.echarts.getHeight());

  /** @type {Place[]} */
  const taken = [];
  /** @param {string} text @param {string} font @param {string} fill */
  const makeText = (text, font, fill, opacity = 1) => {
    const style = { text, font: `${font} ${theme.font}`, fill, opacity, stroke: theme.panel, lineWidth: HALO, lineHeight: LINE_HEIGHT };
    const shape = new graphic.Text({ style, z: LAYER, silent: true });
    return { shape, width: shape.getBoundingRect().width - HALO };
  };
  /** @param {ReturnType<typeof makeText>} text @param {number} x @param {number} y */
  const put = ({ shape, width }, x, y) => {
    labels.add(shape.attr({ x, y }));
    taken.push({ x, y, width });
  };
  /** Gives the free place that covers least, or the first of those that tie. @param {Place[]} places */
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
    const { width } = makeText(name, "12px", theme.quiet);
    taken.push(xAxis === undefined ? { x, y: y - 18, width: width + 5 } : { x: x - width / 2, y: box.top - 18, width });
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
      { x: x - 7 - length, y: y - 19, width: length },
    ]);
    // A long name may fit on neither side of its line, and a linked run's must stand somewhere.
    const pushedIn = item.linked ? places.map((at) => ({ ...at, x: Math.max(Math.min(at.x, width - length), 0) })) : [];
    const place = bestOf(places) ?? bestOf(pushedIn, 0);
    // Context gets a name only where it is in nobody's way, and on a phone no name may bury the lines.
    let allowed = width < PHONE_WIDTH ? 4 : Infinity;
    if (item.faded) allowed = 1;
    if (!place || (item !== highlighted && !item.linked && covered(place) > allowed)) continue;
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
      if (data.axes[1].names) offsets.unshift(offsets[1], offsets[3]); // over a mark, it would pass for the row's above
      const place = bestOf(offsets.map(([dx, dy]) => ({ x: at[0] + dx, y: at[1] + dy, width: text.width })));
      if (!place) continue;
      // In a crowd a step keeps its ring, and its figure waits for the legend or the tooltip.
      const isCrowded = flagged && data.lineLabels && (item.faded || covered(place) > 1);
      if (!isCrowded || item === highlighted) put(text, place.x, place.y);
    }
  }
}
