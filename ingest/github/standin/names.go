package standin

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
)

// JobName gives the part of an artifact's name that the row's job shares with its siblings.
func (r Row) JobName() string {
	if r.Agentic {
		return r.jobName(r.agenticExperiment(r.Conc, r.Offload), r.Conc)
	}
	return r.jobName(lengthsName(r.ISL, r.OSL), r.Conc)
}

func (c Config) agenticExperiment(conc int, offload string) string {
	if c.CutNames && offload != "" {
		offload = "dram-" + offload
	}
	return fmt.Sprintf("tp%d_conc%d_kv%s", c.TP, conc, cmp.Or(offload, "none"))
}

func (c Config) jobName(experiment string, conc int) string {
	name := fmt.Sprintf("%s_%s_%s_%s_%s_disagg-%t_spec-%s_conc%d_%s",
		c.Model, experiment, c.Precision, c.Framework, c.topologyName(), c.Disaggregated(), c.Spec, conc, c.Runner())
	switch {
	case c.CutNames:
		return Stem(name, c.Fingerprint)
	case c.Fingerprint != "":
		return fmt.Sprintf("%s_recipe-%.16s", name, c.Fingerprint)
	}
	return name
}

func (c Config) topologyName() string {
	pool := func(p Pool) string {
		if c.CutNames {
			return fmt.Sprintf("tp%d-pp%d-dcp1-pcp1-ep%d-dp%t-nw%d", p.TP, max(p.PP, 1), p.EP, p.DPAttention, p.Workers)
		}
		return fmt.Sprintf("tp%d-ep%d-nw%d", p.TP, p.EP, p.Workers)
	}
	switch {
	case c.Disaggregated():
		return "prefill-" + pool(c.Prefill) + "_decode-" + pool(c.Decode)
	case c.CutNames:
		return fmt.Sprintf("tp%d-pp1-dcp1-pcp1-ep%d-dpa%t", c.TP, c.EP, c.DPAttention)
	}
	return fmt.Sprintf("tp%d-ep%d-dpa%t", c.TP, c.EP, c.DPAttention)
}

// Stem gives what follows the prefix in the names of a job's artifacts since
// September 2026. One that is too long is cut, and ends in a hash of the whole.
func Stem(job, fingerprint string) string {
	const longest, kept = 120, 99
	if fingerprint != "" {
		job += "_recipe-" + fingerprint
	}
	if len(job) <= longest {
		return job
	}
	return fmt.Sprintf("%s-%.10x", job[:kept], sha256.Sum256([]byte(job)))
}

func (e Eval) artifactName() string {
	experiment := lengthsName(e.ISL, e.OSL)
	if !e.CutNames {
		return fmt.Sprintf("eval_%s_%s_%s", e.Model, experiment, e.jobName(experiment, e.Conc))
	}
	if e.ISL == 0 {
		experiment = e.agenticExperiment(e.Conc, "")
	}
	if !e.Disaggregated() {
		return fmt.Sprintf("eval_%s_lm-eval__1", e.jobName(experiment, e.Conc))
	}
	pool := func(p Pool) string {
		return fmt.Sprintf("%dx%dp%dc1k1e%dd%t", p.Workers, p.TP, max(p.PP, 1), max(p.EP, 1), p.DPAttention)
	}
	return fmt.Sprintf("eval_%s_%s_%s_%s_p%s_d%s_gtrue_r%.16s_c%.6x_kv-_spec%s_lm-eval__%s_1",
		e.Model, experiment, e.Precision, e.Framework, pool(e.Prefill), pool(e.Decode),
		e.Fingerprint, sha256.Sum256([]byte(strconv.Itoa(e.Conc))), e.Spec, e.Runner())
}

// lengthsName writes 8192 and 1024 as 8k1k.
func lengthsName(isl, osl int) string {
	if isl%1024 != 0 || osl%1024 != 0 {
		return fmt.Sprintf("%dx%d", isl, osl)
	}
	return fmt.Sprintf("%dk%dk", isl/1024, osl/1024)
}
