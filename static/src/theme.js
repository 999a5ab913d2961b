// How every chart is coloured, and how it writes numbers.

export function readTheme() {
  const style = getComputedStyle(document.body);
  const [ink, quiet, grid, edge, panel] = ["ink", "quiet", "grid", "edge", "panel"].map((name) => style.getPropertyValue(`--${name}`));
  return { ink, quiet, grid, edge, panel, font: style.fontFamily, dark: matchMedia("(prefers-color-scheme: dark)").matches };
}

/** Intl would do, but loading it delays the first chart. @param {number} value */
export function formatNumber(value) {
  if (Math.abs(value) >= 1e6) return `${Number((value / 1e6).toPrecision(6))}M`.replace("-", "−");
  const [whole, ...fraction] = String(Number(value.toPrecision(6))).split(".");
  return [whole.replace(/\B(?=(\d{3})+$)/g, ",").replace("-", "−"), ...fraction].join(".");
}
