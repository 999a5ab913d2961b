// Paints what stands over a chart (marks, guides, the noise band, labels that
// never overlap) and exports the whole as a picture.

/**
 * @typedef {import("./chart.js").Chart} Chart
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

const LINE_HEIGHT = 15;
const MAX_LINE_LABELS = 30;

export function readTheme() {
  const style = getComputedStyle(document.body);
  const [ink, quiet, grid, edge, panel] = ["ink", "quiet", "grid", "edge", "panel"].map((name) => style.getPropertyValue(`--${name}`));
  return { ink, quiet, grid, edge, panel, font: style.fontFamily, dark: matchMedia("(prefers-color-scheme: dark)").matches };
}

/** Intl would do, but loading it delays the first chart. @param {number} value */
export function formatTick(value) {
  const millions = Math.abs(value) >= 1e6;
  const [whole, ...fraction] = String(Number((millions ? value / 1e6 : value).toPrecision(6))).split(".");
  return [whole.replace(/\B(?=(\d{3})+$)/g, ",").replace(/^-/, "−"), ...fraction].join(".") + (millions ? "M" : "");
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 * @param {number} scale
 */
function prepare(canvas, width, height, scale) {
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(scale, scale);
  Object.assign(pen, { textBaseline: "middle", lineJoin: "round" });
  return pen;
}

/** @param {Box} a @param {Box} b */
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** @param {Chart} chart @param {HTMLCanvasElement} canvas @param {number} ratio its pixels to one of the page's */
export function drawOverlay(chart, canvas = chart.overlay, ratio = devicePixelRatio) {
  const { box, theme, data } = chart;
  const width = chart.echarts.getWidth();
  const pen = prepare(canvas, width, chart.echarts.getHeight(), ratio);
  /** @type {Box[]} */
  const taken = [];

  /** @param {string} text @param {number} x @param {number} y @param {string} color */
  const write = (text, x, y, color) => {
    Object.assign(pen, { strokeStyle: theme.panel, fillStyle: color, lineWidth: 3 });
    pen.setLineDash([]);
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
    taken.push({ x, y: y - LINE_HEIGHT / 2, width: pen.measureText(text).width, height: LINE_HEIGHT });
  };
  /** Gives the free place that costs least. @param {Box[]} places @param {(place: Box, rank: number) => number} cost */
  const cheapest = (places, cost) =>
    places
      .filter((p) => p.x >= box.left && p.x + p.width <= width && p.y >= box.top - LINE_HEIGHT && p.y + p.height <= box.bottom && !taken.some((t) => overlap(t, p)))
      .map((place, rank) => ({ place, cost: cost(place, rank) }))
      .sort((a, b) => a.cost - b.cost)[0]?.place;

  pen.font = `12px ${theme.font}`;
  if (!data.names) write(data.option.yAxis[0].name ?? "", 12, 15, theme.quiet);
  if (!chart.drawn.length) return write("Every series is off in the legend.", box.left + 20, box.top + 30, theme.quiet);
  drawRules(chart, pen, write);
  const outside = chart.drawn.flatMap(({ marks }) => marks).filter(([x, y]) => !chart.inside(x, y)).length;
  if (outside) {
    const text = `${outside} ${outside === 1 ? "point lies" : "points lie"} outside this view`;
    write(text, box.right - pen.measureText(text).width, width < 600 ? box.top + 8 : 15, theme.quiet);
  }

  const trails = new Map(chart.drawn.map(({ item, line }) => [item, dense(line)]));
  const covered = inkCounter([...trails.values(), ...chart.drawn.map(({ marks }) => marks)].flat(), width, box.bottom);
  const order = [...chart.drawn].sort((a, b) => chart.opacity(b.item) - chart.opacity(a.item));
  drawMarks(chart, pen, order.toReversed());
  pen.font = `600 11.5px ${theme.font}`;
  const labelled = order.filter(({ item }) => data.lineLabels && (!item.unlabelled || item.id === chart.highlighted));
  for (const { item, line, marks, color } of labelled.slice(0, MAX_LINE_LABELS)) {
    const text = item.label || item.name;
    const size = { width: pen.measureText(text).width + 11, height: LINE_HEIGHT };
    const along = ((line.length > 1 && trails.get(item)) || marks).filter((at) => chart.inside(at[0], at[1]));
    const anchors = along.filter((_, i) => i % Math.ceil(along.length / 14) === 0);
    const places = anchors.flatMap(([x, y]) => [[7, -19], [7, 4], [-7 - size.width, 4], [-7 - size.width, -19]].map(([dx, dy]) => ({ x: x + dx, y: y + dy, ...size })));
    const place = cheapest(places, (p, rank) => covered(p) + rank / 100);
    // Context gets a name only where it is in nobody's way, and on a phone no name may bury the lines.
    const allowed = item.faded ? 1 : width < 600 ? 4 : Infinity;
    if (!place || (item.id !== chart.highlighted && covered(place) > allowed)) continue;
    const leftOfLine = places.indexOf(place) % 4 >= 2;
    pen.globalAlpha = Math.min(1, chart.opacity(item) * 2.4);
    write(text, place.x + (leftOfLine ? 0 : 11), place.y + LINE_HEIGHT / 2, item.faded ? theme.quiet : theme.ink);
    pen.fillStyle = color;
    // A dash, as a square would pass for a point.
    pen.fillRect(leftOfLine ? place.x + place.width - 9 : place.x, place.y + 6, 9, 3);
    taken.push(place);
  }

  pen.font = `11.5px ${theme.font}`;
  for (const { item, marks, color } of order) {
    pen.globalAlpha = chart.opacity(item);
    for (const [i, [x, y]] of marks.entries()) {
      const { flagged, label } = item.marks[i];
      if (!chart.inside(x, y)) continue;
      if (flagged) {
        Object.assign(pen, { strokeStyle: color, lineWidth: 1.5 });
        pen.beginPath();
        pen.arc(x, y, 8, 0, 2 * Math.PI);
        pen.stroke();
      }
      if (!label) continue;
      const size = { width: pen.measureText(label).width, height: LINE_HEIGHT };
      const offsets = item.bar ? [[7, -7]] : [[-size.width / 2, -24], [11, -7], [-size.width / 2, 9], [-11 - size.width, -7]];
      const place = cheapest(offsets.map(([dx, dy]) => ({ x: x + dx, y: y + dy, ...size })), (p, rank) => covered(p) + rank / 100);
      // In a crowd a step keeps its ring, and its figure waits for the legend or the tooltip.
      if (place && !(flagged && data.lineLabels && item.id !== chart.highlighted && (item.faded || covered(place) > 1))) write(label, place.x, place.y + LINE_HEIGHT / 2, theme.ink);
    }
  }
}

/**
 * @param {Chart} chart
 * @param {CanvasRenderingContext2D} pen
 * @param {Chart["drawn"]} series from the back to the front
 */
function drawMarks(chart, pen, series) {
  const ratio = pen.getTransform().a;
  pen.save();
  for (const { item, marks, color, symbol, bold } of series) {
    pen.fillStyle = color;
    for (const [i, [x, y]] of marks.entries()) {
      if (item.bar || !chart.inside(x, y)) continue;
      const scale = item.marks[i].minor ? 0.7 : bold ? 1.15 : 1;
      pen.globalAlpha = chart.opacity(item) * (item.marks[i].minor ? 0.45 : 1);
      // A marker's outline is centred on (15, 7).
      pen.setTransform(ratio * scale, 0, 0, ratio * scale, ratio * (x - 15 * scale), ratio * (y - 7 * scale));
      pen.fill(symbol);
    }
  }
  pen.restore();
}

/**
 * Gives a function that counts the bits of line under a box. Running sums over
 * a grid make each count four look-ups, as every label tries dozens of places.
 * @param {[number, number][]} ink
 * @param {number} width
 * @param {number} height
 */
function inkCounter(ink, width, height) {
  const CELL = 4;
  const [columns, rows] = [Math.ceil(width / CELL) + 2, Math.ceil(Math.max(height, 0) / CELL) + 2];
  const sums = new Int32Array(columns * rows);
  /** @param {number} x @param {number} y */
  const cell = (x, y) => Math.min(Math.max(Math.ceil(y / CELL), 0), rows - 1) * columns + Math.min(Math.max(Math.ceil(x / CELL), 0), columns - 1);
  for (const at of ink) sums[cell(at[0], at[1])]++;
  for (let row = 0, i = 0; row < rows; row++) {
    for (let column = 0, across = 0; column < columns; column++, i++) {
      across += sums[i];
      sums[i] = across + (row ? sums[i - columns] : 0);
    }
  }
  return (/** @type {Box} */ { x, y, width: w, height: h }) =>
    sums[cell(x + w, y + h)] - sums[cell(x - CELL, y + h)] - sums[cell(x + w, y - CELL)] + sums[cell(x - CELL, y - CELL)];
}

/**
 * Gives points along a line about every ten pixels.
 * @param {([number, number] | null)[]} line
 */
function dense(line) {
  /** @type {[number, number][]} */
  const points = [];
  for (const [i, to] of line.entries()) {
    const from = line[i - 1] ?? to;
    if (!to || !from) continue;
    const steps = Math.min(100, Math.max(1, Math.round(Math.hypot(to[0] - from[0], to[1] - from[1]) / 10)));
    for (let n = 1; n <= steps; n++) points.push([from[0] + ((to[0] - from[0]) * n) / steps, from[1] + ((to[1] - from[1]) * n) / steps]);
  }
  return points;
}

/**
 * Draws the band, the guides and the names of rows.
 * @param {Chart} chart
 * @param {CanvasRenderingContext2D} pen
 * @param {(text: string, x: number, y: number, color: string) => void} write
 */
function drawRules(chart, pen, write) {
  const { box, theme, data } = chart;
  const yOf = (/** @type {number} */ value) => chart.toPixel([1, value])[1];
  if (data.band) {
    const [top, bottom] = [Math.max(yOf(data.band), box.top), Math.min(yOf(-data.band), box.bottom)];
    Object.assign(pen, { fillStyle: theme.edge, globalAlpha: 0.17 });
    pen.fillRect(box.left, top, box.right - box.left, Math.max(0, bottom - top));
    pen.globalAlpha = 1;
  }
  for (const { vertical, value, label } of data.band ? [{ vertical: false, value: 0, label: "" }] : data.guides) {
    const [x, y] = vertical ? [chart.toPixel([value, 1])[0], box.top] : [box.left, yOf(value)];
    if (!chart.inside(x, y)) continue;
    Object.assign(pen, { strokeStyle: theme.quiet, lineWidth: 1 });
    pen.setLineDash([4, 4]);
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(vertical ? x : box.right, vertical ? box.bottom : y);
    pen.stroke();
    write(label, Math.min(x + 5, box.right - pen.measureText(label).width), y + (vertical && !data.names ? 8 : -9), theme.quiet);
  }
  const every = Math.ceil((12 * (data.names?.length ?? 0)) / (box.bottom - box.top));
  for (const [row, name] of (data.names ?? []).entries()) {
    if (row % every) continue;
    let text = name;
    while (text.length > 2 && pen.measureText(text).width > box.left - 14) text = `${text.slice(0, -2)}…`;
    write(text, box.left - 10 - pen.measureText(text).width, yOf(row), theme.ink);
  }
}

/** Breaks a list at its dots into lines of about so many characters. @param {string} text @param {number} length */
function wrap(text, length) {
  /** @type {string[]} */
  const lines = [];
  for (const part of text.split(" · ")) {
    if (lines.length && lines[lines.length - 1].length + part.length < length) lines[lines.length - 1] += ` · ${part}`;
    else lines.push(part);
  }
  return lines;
}

/**
 * Gives the chart as a picture with its title, legend, date and state.
 * @param {Chart} chart
 * @param {string} credit
 */
export function picture(chart, credit) {
  const { theme, data } = chart;
  const enlarged = Math.max(1, 760 / chart.echarts.getWidth());
  const [width, plotHeight] = [enlarged * chart.echarts.getWidth(), enlarged * chart.echarts.getHeight()];
  const stamp = wrap(data.stamp, width / 6.6);
  const entries = chart.drawn.filter(({ item }) => !item.bar);
  const [header, columnWidth] = [42 + 16 * stamp.length, 370];
  const columns = Math.floor((width - 16) / columnWidth);
  const height = header + plotHeight + 20 * Math.ceil(entries.length / columns) + 36;
  const canvas = document.createElement("canvas");
  const pen = prepare(canvas, width, height, 2);
  /** @param {string} text @param {number} x @param {number} y @param {string} font @param {string} color @param {number} room */
  const write = (text, x, y, font, color, room) => {
    Object.assign(pen, { font: `${font} ${theme.font}`, fillStyle: color });
    pen.fillText(text, x, y, room);
  };

  pen.fillStyle = theme.panel;
  pen.fillRect(0, 0, width, height);
  write(data.title, 12, 20, "600 16px", theme.ink, width - 24);
  for (const [i, line] of stamp.entries()) write(line, 12, 42 + 16 * i, "12px", theme.quiet, width - 24);
  const overlay = document.createElement("canvas");
  drawOverlay(chart, overlay, 2 * enlarged);
  for (const layer of [chart.echarts.renderToCanvas({ pixelRatio: 2 * enlarged }), overlay]) pen.drawImage(layer, 0, header, width, plotHeight);
  for (const [i, { item, color, symbol }] of entries.entries()) {
    pen.save();
    pen.translate(12 + columnWidth * (i % columns), header + plotHeight + 20 * Math.floor(i / columns));
    Object.assign(pen, { strokeStyle: color, fillStyle: color, lineWidth: 2 });
    pen.setLineDash(item.dash ?? []);
    pen.stroke(new Path2D("M0 7h30"));
    pen.fill(symbol);
    write(`${item.label || item.name}  ${item.note}`, 38, 7, "12px", theme.ink, columnWidth - 46);
    pen.restore();
  }
  write(credit, 12, height - 14, "11px", theme.quiet, width - 24);
  return canvas.toDataURL("image/png");
}
