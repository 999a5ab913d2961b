// The parts of ECharts that our charts use. `make echarts` bundles this file.
import { LineChart } from "echarts/charts";
import { GridSimpleComponent } from "echarts/components";
import { use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";

use([LineChart, GridSimpleComponent, CanvasRenderer]);

export { init } from "echarts/core";
