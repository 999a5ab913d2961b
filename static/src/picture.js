// Exports a chart as a picture, with its title, legend, date and state.

const MIN_WIDTH = 760;
const COLUMN_WIDTH = 370;
const PIXEL_RATIO = 2;

/** Breaks a list at its dots into lines of about so many characters. @param {string} text @param {number} length */
function wrap(text, length) {
  /** @type {string[]} */
  const lines = [];
  for (const part of text.split(" · ")) {
    const last = lines.length - 1;
    if (last >= 0 && lines[last].length + part.length < length) lines[last] += ` · ${part}`;
    else lines.push(part);
  }
  return lines;
}

/**
 * Gives the data URL of a PNG.
 * @param {import("./chart.js").Chart} chart
 * @param {string} credit
 */
export function picture(chart, credit) {
  const { theme, data, echarts } = chart;
  const enlarged = Math.max(1, MIN_WIDTH / echarts.getWidth());
  const width = enlarged * echarts.getWidth();
  const plotHeight = enlarged * echarts.getHeight();
  const stamp = wrap(data.stamp, width / 6.6);
  const entries = chart.hasBars ? [] : data.items.filter((item) => !item.hidden);
  const header = 42 + 16 * stamp.length;
  const columns = Math.floor((width - 16) / COLUMN_WIDTH);
  const height = header + plotHeight + 20 * Math.ceil(entries.length / columns) + 36;

  const canvas = document.createElement("canvas");
  canvas.width = Math.round(width * PIXEL_RATIO);
  canvas.height = Math.round(height * PIXEL_RATIO);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(PIXEL_RATIO, PIXEL_RATIO);
  pen.textBaseline = "middle";
  /** @param {string} text @param {number} x @param {number} y @param {string} font @param {string} color */
  const write = (text, x, y, font, color, room = width - 24) => {
    pen.font = `${font} ${theme.font}`;
    pen.fillStyle = color;
    pen.fillText(text, x, y, room);
  };

  pen.fillStyle = theme.panel;
  pen.fillRect(0, 0, width, height);
  write(data.title, 12, 20, "600 16px", theme.ink);
  for (const [i, line] of stamp.entries()) write(line, 12, 42 + 16 * i, "12px", theme.quiet);
  pen.drawImage(echarts.renderToCanvas({ pixelRatio: PIXEL_RATIO * enlarged }), 0, header, width, plotHeight);
  for (const [i, item] of entries.entries()) {
    pen.save();
    pen.translate(12 + COLUMN_WIDTH * (i % columns), header + plotHeight + 20 * Math.floor(i / columns));
    Object.assign(pen, { strokeStyle: chart.color(item), fillStyle: chart.color(item), lineWidth: 2 });
    pen.setLineDash(item.dash ?? []);
    pen.stroke(new Path2D("M0 7h30"));
    pen.fill(new Path2D(item.symbol));
    write(`${item.label}  ${item.note}`, 38, 7, "12px", theme.ink, COLUMN_WIDTH - 46);
    pen.restore();
  }
  write(credit, 12, height - 14, "11px", theme.quiet);
  return canvas.toDataURL("image/png");
}
