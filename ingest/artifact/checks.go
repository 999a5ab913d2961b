package artifact

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

const noText = "its replies have no text"

// broken says why figures measure nothing, or gives "".
func broken(values map[string]float64) string {
	isZero := func(name string) bool {
		value, given := values[name]
		return given && value == 0
	}
	switch {
	case isZero("total_output_tokens"), isZero("total_output_tokens_retokenized"):
		return noText
	case isZero("median_ttft"), isZero("mean_ttft"):
		return "its TTFT is 0, so the client saw no reply arrive"
	}
	for _, name := range []string{"median_ttft", "mean_ttft", "median_tpot", "mean_tpot", "median_e2el", "mean_e2el"} {
		if values[name] < 0 {
			return name + " is negative"
		}
	}
	return ""
}

// check notes where a point's figures cannot all be true.
func (m *measurement) check(c *candidate, p *result.Point) {
	v := m.values
	c.checkTokens(v, p)
	c.checkLatencies(v)
	c.checkRates(v, p)
	if sent := v["num_prompts"]; sent > 0 && v["completed"] > sent {
		c.doubt("completed", "completed %.0f requests, more than the %.0f that it sent", v["completed"], sent)
	} else if sent > 0 && sent < float64(p.Conc) {
		c.doubt("prompts", "sent %.0f requests in all, so it never reached concurrency %d", sent, p.Conc)
	}
	if v["failed"] > 0 && v["completed"] == 0 {
		c.doubt("failed", "has %.0f failed requests, and does not say how many completed", v["failed"])
	}
	// A TPU's chip holds several ranks.
	if ranks := p.Prefill.TP * p.Prefill.PP; p.GPUs < ranks && !strings.HasPrefix(p.Hardware, "tpu") {
		c.doubt("gpus", "is taken as %d GPUs, but its parallelism needs %d", p.GPUs, ranks)
	}
	if accepted := v["accept_length"]; accepted > 1 && p.Spec == "none" {
		c.doubt("speculation", "is taken as without speculation, but accepts %.2f tokens a step", accepted)
	}
	// A sweep's own rows are named after their tp, so only a tp from elsewhere can be at odds with the name.
	if p.Disagg || m.row.givers["tp"] == result.GivenByFile || m.row.givers["tp"] == result.GivenByName {
		return
	}
	if match := tpInName.FindAllStringSubmatch(c.from.fullPath(), -1); match != nil {
		if tp, _ := strconv.Atoi(match[len(match)-1][1]); tp != p.Prefill.TP && tp != p.GPUs {
			c.doubt("tp", "is taken as tp=%d, but its name says %d", p.Prefill.TP, tp)
		}
	}
}

var tpInName = regexp.MustCompile(`(?i)(?:^|[^a-z])tp[_=-]?(\d{1,4})`)

func (c *candidate) checkTokens(v map[string]float64, p *result.Point) {
	for _, l := range lengths {
		average, taken := v[l.total]/v["completed"], *l.of(&p.Scenario)
		if v["completed"] > 0 && average > 0 && taken > 0 && !bearsOut(average, float64(taken)) && math.Abs(average-float64(taken)) > 1 {
			c.doubt(l.field, "is taken as %s=%d, but its requests average %.0f tokens there", l.field, taken, average)
		}
	}
	if counted, given := v["total_output_tokens_retokenized"]; given && counted < v["total_output_tokens"]/2 {
		c.doubt("text", "counts %.0f output tokens, but the text of its replies has only %.0f", v["total_output_tokens"], counted)
	}
}

func (c *candidate) checkLatencies(v map[string]float64) {
	for _, stat := range []string{"median", "mean", "p90"} {
		if tpot, speed := v[stat+"_tpot"], v[stat+"_intvty"]; tpot*speed > 100 || tpot*speed > 0 && tpot*speed < 0.01 {
			c.doubt("units", "has %s_tpot %.4g s, but %.4g tok/s/user means %.4g s: its latencies may be in another unit",
				stat, tpot, speed, 1/speed)
		}
		if first, whole := v[stat+"_ttft"], v[stat+"_e2el"]; whole > 0 && first > 1.01*whole {
			c.doubt("ttft", "has %s_ttft %.4g s, which is longer than its %s_e2el of %.4g s", stat, first, stat, whole)
		}
	}
	for _, family := range []string{"ttft", "tpot", "e2el"} {
		if median, tail := v["median_"+family], v["p99_"+family]; tail > 0 && median > 1.01*tail {
			c.doubt("order", "has median_%s %.4g s, which is above its p99_%s of %.4g s", family, median, family, tail)
		}
	}
}

func (c *candidate) checkRates(v map[string]float64, p *result.Point) {
	total, output := v["tput_per_gpu"]*float64(p.GPUs), v["output_tput_per_gpu"]*float64(p.Decode.GPUs)
	if output > 1.01*total {
		c.doubt("output", "has an output rate of %.0f tok/s, which is above its total of %.0f", output, total)
	}
	if counted := (v["total_input_tokens"] + v["total_output_tokens"]) / v["duration"]; v["duration"] > 0 && v["total_input_tokens"] > 0 &&
		math.Abs(total-counted) > counted/10 {
		c.doubt("total", "has a total rate of %.0f tok/s, but its tokens over its duration give %.0f", total, counted)
	}
	speed := max(v["median_intvty"], v["mean_intvty"])
	if p.Agentic() || speed == 0 || c.doubts != nil {
		return
	}
	// So many requests at once, each taking so long, can only give so many tokens.
	osl := float64(p.OSL)
	if output == 0 {
		output = total * osl / float64(p.ISL+p.OSL)
	}
	ttft, hasTTFT := v["median_ttft"]
	possible := float64(p.Conc) * osl / (ttft + osl/speed)
	least := possible / 100
	if !hasTTFT { // which may be most of a request's time
		least /= 3
	}
	if output > 3*possible || output < least && !strings.Contains(p.Fingerprint, result.RateMark) {
		c.doubt("pace", "gives %.0f output tok/s in all, but its latencies at concurrency %d allow about %.4g: "+
			"a latency may be in another unit, or a rate on another scale", output, p.Conc, possible)
	}
}
