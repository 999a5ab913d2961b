// About half of echarts.js: the canvas, the models and their data. esbuild puts
// what the two entries share in a file of its own; this entry itself is not kept.
export { default as SeriesData } from "echarts/lib/data/SeriesData.js";
export { default as GlobalModel } from "echarts/lib/model/Global.js";
export { default as SeriesModel } from "echarts/lib/model/Series.js";
export { install } from "echarts/lib/renderer/installCanvasRenderer.js";
export * from "echarts/lib/util/graphic.js";
export { init } from "zrender/lib/zrender.js";
