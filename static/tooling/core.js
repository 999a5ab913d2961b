// The parts of ECharts that nearly every chart runs. esbuild puts what this
// shares with echarts.js in a file of its own; this entry itself is not kept.
export { install as line } from "echarts/lib/chart/line/install.js";
export { install as scatter } from "echarts/lib/chart/scatter/install.js";
export { install as zoom } from "echarts/lib/component/dataZoom/installDataZoomInside.js";
export { init } from "echarts/lib/core/echarts.js";
export { install as canvas } from "echarts/lib/renderer/installCanvasRenderer.js";
