// The parts of ECharts that our charts use. `make echarts` bundles this file.
import { LineChart, ScatterChart } from "echarts/charts";
import { GridSimpleComponent } from "echarts/components";
import { use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";

use([LineChart, ScatterChart, GridSimpleComponent, CanvasRenderer]);

export { init } from "echarts/core";
