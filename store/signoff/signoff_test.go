package signoff

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

type answer struct {
	status Status
	says   string
	change func(*facts)
}

func asIs(*facts) {}

func noPull(f *facts) { f.pull, f.pullFault = nil, "GitHub is down" }

func imported(f *facts) { f.run.Origin, f.run.Event, f.run.PR, f.pull = result.FromImport, "", 0, nil }

func image(name string) func(*facts) {
	return func(f *facts) { f.each(func(p *result.Point) { p.Image = name }) }
}

func noSpec(f *facts) {
	f.each(func(p *result.Point) { p.Spec = "none" })
	f.launch("sglang", "tp=8", "")
}

func vllmWith(config string) func(*facts) {
	return func(f *facts) { f.launch("vllm", "speculative-config="+config, "") }
}

func prLink(address string) func(*facts) {
	return func(f *facts) { f.run.Changelog.Entries[0].PRLink = address }
}

func alsoKey(name string) func(*facts) {
	return func(f *facts) {
		f.run.Changelog.Entries[0].ConfigKeys = append(f.run.Changelog.Entries[0].ConfigKeys, name)
	}
}

func command(words ...string) func(*facts) {
	return func(f *facts) { f.launches[0].Command = words }
}

// appendingOffload adds a point on a line that the published curve lacks.
func appendingOffload(imageName string) func(*facts) {
	return func(f *facts) {
		f.appending()
		f.points[0].Offload, f.points[0].Image = "on", imageName
	}
}

func published(framework string) []result.CurveKey {
	p := point(1, 1, 1)
	p.Framework = framework
	return []result.CurveKey{p.Line().Curve()}
}

var answers = map[string][]answer{
	"sweep": {
		{Pass, "All 2 benchmark jobs succeeded, on commit abcdef1, which is still in PR 7.", asIs},
		{Pass, "succeeded by attempt 2", func(f *facts) {
			f.run.Attempt, f.jobs[1].Conclusion = 2, "failure"
			f.jobs = append(f.jobs, result.Job{Name: f.jobs[1].Name, Conclusion: "success", Attempt: 2})
		}},
		{Pass, "All 2", func(f *facts) { f.jobs[4].Conclusion = "failure" }},
		{Fail, "1 of 2 benchmark jobs did not succeed, such as agentic / dsv4 c2 (timed_out)", func(f *facts) {
			f.jobs[2].Conclusion = "timed_out"
		}},
		{Fail, "(skipped)", func(f *facts) { f.jobs[2].Conclusion = "skipped" }},
		{Fail, "No benchmark job ran", func(f *facts) { f.jobs = slices.Delete(f.jobs, 1, 3) }},
		{Fail, "only evals", func(f *facts) { f.run.EvalsOnly = true }},
		{Fail, "No benchmark job gave a point", func(f *facts) { f.points = nil }},
		{Fail, "Its commit abcdef1 is no longer in PR 7", func(f *facts) { f.pull.Commits = f.pull.Commits[1:] }},
		{Unknown, "which stop at 250", func(f *facts) { f.pull.Commits = slices.Repeat([]string{"other"}, 250) }},
		{Unknown, "is not known: GitHub is down", noPull},
		{Unknown, "still in progress", func(f *facts) { f.run.Status = "in_progress" }},
		{Unknown, "No benchmark job failed, yet 1 of 6 rows gave no result", func(f *facts) { f.run.Rows.Read, f.run.Rows.Failed = 6, 1 }},
		{Unknown, "No job of this run is known", func(f *facts) { f.jobs = nil }},
		{Unknown, "attempt 2 is newer", func(f *facts) { f.run.NewerAttempt = 2 }},
		{Unknown, "as of attempt 1, and attempt 3 is newer", func(f *facts) { f.pull.Sweeps = []result.Sweep{{ID: "2", Attempt: 3}} }},
		{NotApplicable, "local import", imported},
	},
	"evals": {
		{Pass, "Its eval scores 0.9674 on gsm8k, which reaches the threshold of", asIs},
		{Fail, "The run has no evals.", func(f *facts) { f.evals = nil }},
		{Fail, "1 of 2 evals fall short; the worst scores 0.5000", func(f *facts) { f.evals = append(f.evals, eval(8, 0.5)) }},
		{Fail, "0.4000 (em_flexible)", func(f *facts) {
			f.evals[0].Metrics = result.NewMetrics(map[string]float64{"em_strict": 0.97, "em_flexible": 0.4})
		}},
		{Fail, "1 eval could not run: no server", func(f *facts) { f.run.FailedEvals = []result.FailedEval{{Error: "no server"}} }},
		{Unknown, "no evals, but the run is still in progress", func(f *facts) { f.evals, f.run.Status = nil, "in_progress" }},
		{Unknown, "some of the run's results are missing", func(f *facts) { f.run.Expired = 1 }},
		{Unknown, "but the job agentic eval / c8 did not succeed", func(f *facts) {
			f.jobs = append(f.jobs, result.Job{Name: "agentic eval / c8", Conclusion: "failure", Attempt: 1})
		}},
		{Unknown, "no eval is of a configuration that the run's curves measure", func(f *facts) { f.evals[0].Hardware = "b200" }},
		{Pass, "; no eval covers 1 of its 2 curves.", func(f *facts) { f.points[0].Hardware = "b200" }},
		{Pass, "0, which no score can miss", func(f *facts) { f.evals[0].Task = "bfcl_v3" }},
	},
	"reuse": {
		{Pass, "The newest authorised /use, by owner, leads to this run.", asIs},
		{Fail, "comment /use 2", func(f *facts) { f.pull.Reuse = nil }},
		{Fail, "leads to run 1, and not to this one", func(f *facts) { f.pull.Reuse.RunID = "1" }},
		{Fail, "finds no successful sweep", func(f *facts) { f.pull.Reuse.RunID = "" }},
		{Unknown, "GitHub is down", noPull},
		{Unknown, "not known: 403", func(f *facts) { f.pull.Reuse, f.pull.ReuseFault = nil, "403" }},
		{Unknown, "Which pull request the run swept is not known", func(f *facts) { f.run.PR, f.pull = 0, nil }},
		{NotApplicable, "no sweep of a known pull request", imported},
	},
	"upstream_image": {
		{Pass, "lmsysorg/sglang:v1 is one of SGLang's own images.", asIs},
		{Pass, "own images", image("docker.io/lmsysorg/sglang@sha256:12ab")},
		{Fail, "rocm/sgl-dev:1 is not one of SGLang's own images, which start with lmsysorg/ by the list of 2026-08-22",
			image("rocm/sgl-dev:1")},
		{Fail, "is not one", image("ghcr.io/lmsysorg/sglang")},
		{Fail, "start with vllm/", func(f *facts) { f.framework("vllm") }},
		{Fail, "(1 of 5 points)", func(f *facts) { f.points[3].Image = "mine" }},
		{Unknown, "does not name its image", image("")},
		{NotApplicable, "no framework and hardware", func(f *facts) { f.framework("trt") }},
		{NotApplicable, "no framework and hardware", func(f *facts) {
			f.each(func(p *result.Point) { p.Hardware, p.Image = "x999", "mine" })
		}},
		{Pass, "mine/a", func(f *facts) {
			image("mine/a")(f)
			f.extend(`{"images": [{"key": "sglang", "prefixes": ["mine/"]}]}`)
		}},
	},
	"engine_first": {
		{NotApplicable, "Every curve is of vLLM or SGLang", asIs},
		{Pass, "on MI355X is published with vLLM", func(f *facts) { f.framework("atom"); f.published = published("vllm") }},
		{Pass, "with SGLang too", func(f *facts) { f.points[0].Framework = "atom" }},
		{Fail, "No vLLM or SGLang curve", func(f *facts) { f.framework("atom"); f.published = published("trt") }},
		{Fail, "No vLLM or SGLang curve", func(f *facts) {
			f.framework("atom")
			f.published = published("vllm")
			f.published[0].Hardware = "b200"
		}},
		{Unknown, "no published results", func(f *facts) { f.framework("atom") }},
	},
	"deprecated": {
		{Pass, "no model or scenario of this run was deprecated on 2026-08-25", asIs},
		{Fail, "Every model at 1k/1k has been deprecated since 2026-07-17", func(f *facts) {
			f.fixedLength(1024)
			f.run.Date = "2026-07-17"
		}},
		{Pass, "on 2026-07-16", func(f *facts) { f.fixedLength(1024); f.run.Date = "2026-07-16" }},
		{Fail, "in BF16 has been deprecated since 2026-08-04", func(f *facts) {
			f.each(func(p *result.Point) { p.Model, p.Precision = "qwen3.5", "bf16" })
		}},
		{Fail, "at agentic-traces", func(f *facts) { f.each(func(p *result.Point) { p.Model = "kimik2.5" }) }},
		{Pass, "no model", func(f *facts) { f.fixedLength(1024); f.extend(`{"deprecations": [{"key": "1k1k", "from": ""}]}`) }},
		{Unknown, "does not know the model newmodel", func(f *facts) { f.each(func(p *result.Point) { p.Model = "newmodel" }) }},
	},
	"overrides": {
		{Pass, "No launch has --hf-overrides or --json-model-override-args.", asIs},
		{Unknown, `--hf-overrides {"index_topk":512}, and a person must judge`, func(f *facts) {
			f.launch("vllm", `hf-overrides={"index_topk":512}`, "")
		}},
		{Unknown, "--hf-overrides.index-topk 512", func(f *facts) { f.launch("vllm", "hf-overrides.index-topk=512", "") }},
		{Pass, "No launch has", func(f *facts) { f.launches[0].Logged = pairs("json-model-override-args={}") }},
		{Fail, "refuses any override of index_topk", func(f *facts) {
			f.launch("sglang", `json-model-override-args={"text":{"index_topk":512}}`, "")
			f.extend(`{"refused_overrides": ["index_topk"]}`)
		}},
		{Unknown, `{"quantization_config":null}`, func(f *facts) { f.launch("vllm", `hf-overrides={"quantization_config":null}`, "") }},
		{Fail, "refuses any override of rope_scaling", func(f *facts) {
			f.launches[0].Logged = pairs(`json-model-override-args={"rope_scaling":{}}`)
			f.extend(`{"refused_overrides": ["rope_scaling"]}`)
		}},
		{Unknown, "a script or a variable", command("bash ./start.sh", "--tp 8")},
		{Unknown, "a script or a variable", command("sglang serve", "--tp 8 '$EXTRA_ARGS'")},
		{Pass, "No launch has", func(f *facts) { command("bash ./start.sh")(f); f.launches[0].Logged = pairs("tp-size=8") }},
		{Unknown, "No launch command", func(f *facts) { f.launches = nil }},
		{Unknown, "have not been read yet (2 of 5 points)", func(f *facts) { f.unread = 2 }},
		{Unknown, "settings from a file", func(f *facts) { f.launch("vllm", "config=a.yaml", "") }},
		{Unknown, "not both known", func(f *facts) {
			f.each(func(p *result.Point) { p.Disagg, p.Multinode = true, true })
			f.launches[0].Role = "decode"
		}},
	},
	"chat_template": {
		{Pass, "went through the chat template (endpoint type chat)", asIs},
		{Fail, "raw prompts (--backend vllm)", func(f *facts) { f.client = &diagnosis.Client{Setting: "--backend vllm"} }},
		{Unknown, "its endpoint is not known", func(f *facts) { f.client = nil }},
		{NotApplicable, noSpeculation, noSpec},
		{Pass, "chat template", func(f *facts) { f.each(func(p *result.Point) { p.Spec = "none" }) }}, // the launch speculates
	},
	"acceptance_length": {
		{Pass, "Acceptance length 2.49 is the agreed value for DeepSeek-V4-Pro, MTP, three draft tokens (thinking on).", asIs},
		{Pass, "(thinking off), though the run does not show its thinking mode", func(f *facts) {
			f.launch("sglang", sglangMTP, "SGLANG_SIMULATE_ACC_LEN=2.97")
		}},
		{Fail, "2.97 is not agreed for DeepSeek-V4-Pro, MTP, three draft tokens: the list of 2026-08-22 has 2.49 (thinking on).",
			func(f *facts) { f.launches[0].LoggedEnv["SGLANG_SIMULATE_ACC_LEN"] = "2.97" }},
		{Fail, "two draft tokens", func(f *facts) { f.launches[0].Typed["speculative-num-steps"] = "2" }},
		{Pass, "DSpark, five draft tokens", func(f *facts) {
			f.launch("sglang", "speculative-algorithm=DSPARK speculative-num-steps=1 speculative-dspark-block-size=5",
				"SGLANG_SIMULATE_ACC_LEN=3.61")
		}},
		{Pass, "1.79 is the agreed value for DeepSeek-V4-Pro, MTP, one draft token ",
			vllmWith(`{"method":"deepseek_mtp","num_speculative_tokens":1,"synthetic_acceptance_length":1.79}`)},
		{Fail, "real acceptance", vllmWith(`{"method":"mtp","num_speculative_tokens":3}`)},
		{Fail, "real acceptance", func(f *facts) { f.launch("sglang", sglangMTP, "SGLANG_OTHER=1") }},
		{Pass, "2.49 is the agreed value", func(f *facts) { f.launches[0].LoggedEnv["SGLANG_SIMULATE_ACC_LEN"] = `"2.49"` }},
		{Unknown, "do not show the setting", func(f *facts) { f.launch("sglang", sglangMTP, "SGLANG_SIMULATE_ACC_LEN=$GOLDEN") }},
		{Unknown, "do not show the setting", func(f *facts) { f.launch("sglang", sglangMTP, "SGL_OTHER=1") }},
		{Fail, "A fixed-length point simulates", func(f *facts) { f.fixedLength(8192) }},
		{Pass, "measured and not simulated", func(f *facts) { f.fixedLength(8192); f.launch("sglang", sglangMTP, "SGLANG_OTHER=1") }},
		{Unknown, "do not show the setting", func(f *facts) { f.fixedLength(8192); f.launch("sglang", sglangMTP, "") }},
		{Unknown, "2.49 is simulated, but the launch does not show how many", func(f *facts) {
			f.launch("trtllm", "", "TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS=1.49")
		}},
		{Unknown, "no agreed value", func(f *facts) { f.each(func(p *result.Point) { p.Model = "dsr1" }) }},
		{Unknown, "no agreed value for DeepSeek-V4-Pro, MTP, 9 draft tokens",
			func(f *facts) { f.launches[0].Typed["speculative-num-steps"] = "9" }},
		{Pass, "agreed value", func(f *facts) {
			f.each(func(p *result.Point) { p.Model = "dsr1" })
			f.extend(`{"acceptance": [{"key": "mine", "model": "dsr1", "method": "mtp", "thinking_on": [1, 2, 2.49]}]}`)
		}},
		{Unknown, "No launch command", func(f *facts) { f.launches = nil }},
		{NotApplicable, noSpeculation, noSpec},
	},
	"append_only": {
		{NotApplicable, "not append-only", asIs},
		{Pass, "It only adds points", (*facts).appending},
		{Fail, "Its image other is not the published curve's, lmsysorg/sglang:v1", func(f *facts) { f.appending(); image("other")(f) }},
		{Pass, "It only adds points", appendingOffload("lmsysorg/sglang:v1")},
		{Fail, "Its image other is not the published curve's", appendingOffload("other")},
		{Fail, "It measures 1 published point", func(f *facts) { f.appending(); f.points = frontier(5)[3:] }},
		{Fail, "mixes append-only entries", func(f *facts) { f.run.Changelog.Entries[0].AppendOnly = true }},
		{Unknown, "one side records none", func(f *facts) { f.appending(); image("")(f) }},
		{Unknown, "is published here for it to extend", func(f *facts) { f.appending(); f.baseline = nil }},
	},
	"frontier_points": {
		{Pass, "has 5 points on its frontier of throughput against p90 end-to-end latency", asIs},
		{Pass, "has 5 points", (*facts).appending},
		{Fail, "has 4 points on its frontier of throughput against p90 end-to-end latency, and 5 are asked for", func(f *facts) {
			f.points[4] = point(16, 350, 9)
		}},
		{Fail, "2 of 2 curves fall short", func(f *facts) { f.points[0].Hardware = "b200" }},
		{Unknown, "p90_e2el is missing from 1 point", func(f *facts) { f.points[4].Metrics = rt.Point(16, 500, 20).Metrics }},
		{Unknown, "still in progress", func(f *facts) { f.points, f.run.Status = frontier(2), "in_progress" }},
		{NotApplicable, "no benchmark points", func(f *facts) { f.points = nil }},
	},
	"changelog": {
		{Pass, "Its pr-link names PR 7, and every config key has results.", asIs},
		{Fail, "names PR 8, but this run belongs to PR 7", prLink("https://github.com/o/r/pull/8")},
		{Fail, "names no pull request", prLink("https://github.com/o/r/pull/XXX")},
		{Fail, "no pr-link", prLink("")},
		{Unknown, "names PR 7 of other/r, which is this run's only if", prLink("https://github.com/other/r/pull/7")},
		{Fail, "dsv4-fp4-b200-sglang has an eval, and no benchmark point", func(f *facts) {
			alsoKey("dsv4-fp4-b200-sglang")(f)
			f.evals[0].Hardware = "b200"
		}},
		{Unknown, "match the same results", alsoKey("dsv4-fp4-mi355x-sglang-agentic-hicache")},
		{Pass, "every config key has results", func(f *facts) {
			alsoKey("dsv4-fp4-mi355x-sglang-agentic")(f)
			f.points[0].Spec = "none"
		}},
		{Pass, "every config key has results", alsoKey("dsv4-fp4-mi355x-*")},
		{Fail, "dsv4-fp4-b200-vllm has no results", func(f *facts) { f.run.Changelog.Entries[0].ConfigKeys[0] = "dsv4-fp4-b200-vllm" }},
		{Unknown, "No changelog", func(f *facts) { f.run.Changelog.Entries = nil }},
		{Unknown, "pull request is not known", func(f *facts) { f.run.PR, f.pull = 0, nil }},
		{NotApplicable, "local import", imported},
	},
}

func TestEachCheckPassesFailsAndIsUnknown(t *testing.T) {
	for _, id := range catalog.SignoffChecks() {
		var seen []Status
		for i, want := range answers[id] {
			f := passing()
			want.change(f)
			got := f.judge().check(id)
			if got.Status != want.status || !strings.Contains(got.Message, want.says) || got.Link == "" {
				t.Errorf("%s %d is %s: %s\nwant %s: %s", id, i, got.Status, got.Message, want.status, want.says)
			}
			seen = append(seen, got.Status)
		}
		for _, status := range []Status{Pass, Fail, Unknown} {
			if !slices.Contains(seen, status) {
				t.Errorf("%s has no case that is %s", id, status)
			}
		}
	}
}

func TestTheSummaryCountsTheChecks(t *testing.T) {
	f := passing()
	rt.Same(t, "Every check that applies passes: 10 checks pass, 2 do not apply.", f.judge().Summary)
	f.client = nil
	rt.Same(t, "1 check is unknown, 9 pass, 2 do not apply.", f.judge().Summary)
	f.evals = nil
	rt.Same(t, "1 check fails, 1 is unknown, 8 pass, 2 do not apply.", f.judge().Summary)
	f.extend(`{"off": ["evals", "chat_template"]}`)
	rt.Same(t, "Every check that applies passes: 8 checks pass, 4 do not apply.", f.judge().Summary)
	rt.Same(t, "This warehouse's catalog turns the check off.", f.judge().check("evals").Message)
}

func TestLessEvidenceNeverMakesAPass(t *testing.T) {
	var changes []func(*facts)
	for _, id := range catalog.SignoffChecks() {
		for _, a := range answers[id] {
			changes = append(changes, a.change)
		}
	}
	losses := []func(*facts){
		noPull,
		image(""),
		func(f *facts) { f.launches = nil },
		func(f *facts) { f.client = nil },
		func(f *facts) { f.unread = 1 },
		func(f *facts) { f.jobs = nil },
		func(f *facts) { f.published = nil },
		func(f *facts) { f.run.Changelog.Entries = nil },
		func(f *facts) { f.run.Expired, f.points = 1, f.points[:len(f.points)/2] },
		func(f *facts) { f.run.Incomplete, f.evals = true, f.evals[:len(f.evals)/2] },
	}
	rt.Check(t, 1000, func(t *rapid.T) {
		f := passing()
		rapid.SampledFrom(changes).Draw(t, "change")(f)
		before := f.judge()
		for _, lose := range rapid.SliceOfN(rapid.SampledFrom(losses), 1, 3).Draw(t, "losses") {
			lose(f)
		}
		for _, after := range f.judge().With(Pass) {
			if was := before.check(after.ID); was.Status != Pass {
				t.Fatalf("%s was %s (%s), and now passes: %s", after.ID, was.Status, was.Message, after.Message)
			}
		}
	})
}

func TestARunsTextStaysText(t *testing.T) {
	const hostile = "x`@team\n# [a](http://evil) <img src=x>\x1b[2J%s"
	f := passing()
	f.each(func(p *result.Point) { p.Image, p.Model, p.Precision = hostile, hostile, ") "+hostile })
	f.jobs[1] = result.Job{Name: hostile, Conclusion: "failure"}
	f.evals[0].Task, f.client.Setting, f.pull.Reuse.Author = hostile, hostile, hostile
	f.run.Changelog.Entries[0].PRLink = hostile
	f.launches[0].Typed["hf-overrides"], f.launches[0].Typed["speculative-algorithm"] = hostile, hostile
	s := f.judge()

	markdown := s.Markdown("https://curves.example")
	rt.Same(t, len(s.Checks)+len(s.LeftToPeople), strings.Count(markdown, "\n- "))
	ourLinks := regexp.MustCompile(`\(https://curves\.example[^ ()<>]*\)`)
	outsideCode := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(ourLinks.ReplaceAllString(markdown, ""), "")
	for _, markup := range []string{"@", "evil", "<", "`", "\n#", "%!"} {
		if strings.Contains(outsideCode, markup) {
			t.Errorf("%q stands outside a code span:\n%s", markup, outsideCode)
		}
	}
	rt.Same(t, false, strings.ContainsAny(s.Text(), "\x1b"))
	rt.Same(t, strings.Count(passing().judge().Text(), "\n"), strings.Count(s.Text(), "\n"))
}

func TestMarkdownWithoutASiteLinksOnlyToGitHub(t *testing.T) {
	markdown := passing().judge().Markdown("")
	rt.Same(t, 1, strings.Count(markdown, "]("))
	rt.Same(t, true, strings.Contains(markdown, "[Chosen run](https://github.com/o/r/pull/7#c)"))
	rt.Same(t, false, strings.Contains(markdown, "[x]"))
}
