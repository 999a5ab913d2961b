// The parts of ECharts that our charts use. `make echarts` bundles this file.
import { BarChart, LineChart, ScatterChart } from "echarts/charts";
import {
  DataZoomInsideComponent,
  GridSimpleComponent,
  LegendPlainComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
} from "echarts/components";
import { setPlatformAPI, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";

use([BarChart, LineChart, ScatterChart, CanvasRenderer]);
use([DataZoomInsideComponent, GridSimpleComponent, LegendPlainComponent, MarkAreaComponent, MarkLineComponent, TooltipComponent]);

// ECharts takes a line's height from the width of 国, which is one em. Measuring
// it would have the browser search its fonts for one that has it.
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
setPlatformAPI({
  measureText(text, font = "12px sans-serif") {
    if (text === "国") return { width: Number(/([\d.]+)px/.exec(font)?.[1] ?? 12) };
    ruler.font = font;
    return ruler.measureText(text);
  },
});

export { graphic, init, registerPostUpdate } from "echarts/core";
export { setAsPrimitive } from "zrender/lib/core/util.js";
