package artifact

import (
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

func isEvalRow(r record.Record, _ bool) bool {
	return r.Has("task") && r.Has("em_strict", "em_flexible", "score", "infrastructure_success")
}

func (d *decoder) readEvalRow(c *candidate, raw record.Record) {
	d.readDate(c, raw.Get("date"))
	d.readEval(c, raw, raw.Get("source").Text(), nil)
}

// readEval reads an aggregate's row, or a job's metadata with one task's
// scores. The job's name, or a path with it, corrects the row.
func (d *decoder) readEval(c *candidate, raw record.Record, jobName string, hints record.Record) {
	raw = correctedByJobName(withLengthsFromName(raw, jobName), jobName)
	r := d.fill(c, raw, statements{server: sizesIn(hints), hints: withoutSizes(hints)})
	r.Record = evalTopology(r.Record)
	eval := d.newEval(r, d.config(r))
	c.id = d.evalID(r, eval)
	if c.shape == evalRow {
		eval.ResultFile = d.intern(jobName)
		// Only the job's own metadata has what both the row and the name leave out.
		sized := !raw.Get(engineFields.pp, prefillFields.pp, "num_gpus").Absent()
		d.out.EvalConflicts = d.out.EvalConflicts || !sized && cutStemInEvalName.MatchString(jobName)
	}
	d.measure(r, raw).finishEval(c, eval, raw)
}

// evalID hashes the uncatalogued identity and no score, so that an eval keeps
// its ID when its job's own artifact takes over from the aggregate.
func (d *decoder) evalID(r *row, eval *result.Eval) int64 {
	fields := []record.Field{
		textField("task", eval.Task), textField("spec", eval.Spec),
		textField("model", r.Get("infmax_model_prefix", "model_prefix", "model").Lower()),
		numberField("isl", eval.ISL), numberField("osl", eval.OSL), numberField("conc", eval.Conc),
	}
	for _, name := range []string{"hw", "framework", "precision"} {
		fields = append(fields, textField(name, r.Get(name).Lower()))
	}
	fields = append(fields, prefillFields.fieldsOf(eval.Prefill)...)
	return d.rowID(record.New(append(fields, decodeFields.fieldsOf(eval.Decode)...)))
}

func (f roleFields) fieldsOf(role result.Role) []record.Field {
	fields := []record.Field{
		numberField(f.tp, role.TP), numberField(f.ep, role.EP), numberField(f.pp, role.PP), numberField(f.dcp, role.DCP),
		numberField(f.pcp, role.PCP), boolField(f.dpAttention, role.DPAttention), numberField(f.workers, role.Workers),
	}
	if role.DP != 0 { // only then, so that the other evals keep their IDs
		fields = append(fields, numberField(f.dp, role.DP))
	}
	return fields
}

// correctedByJobName takes the sizes that aggregates leave out from the job's
// name, and also EP and DP attention, which single-node metadata has had wrong.
func correctedByJobName(r record.Record, jobName string) record.Record {
	if match := evalPoolsInName.FindStringSubmatch(jobName); match != nil && match[len(match)-1] == "false" {
		r = r.Fill(boolField("disagg", false))
	}
	for _, named := range rolesInName(jobName) {
		names := named.fields
		r = r.Fill(numberField(names.pp, named.PP), numberField(names.dcp, named.DCP), numberField(names.pcp, named.PCP))
		if names == engineFields {
			r = r.With(numberField(names.ep, named.EP), boolField(names.dpAttention, named.DPAttention))
		}
	}
	return r
}

// evalTopology undoes the ways in which evals describe a setup differently
// from benchmarks: above all, one node's engine as a worker in each role.
func evalTopology(r record.Record) record.Record {
	if both := r.Get("dp_attention").Lower(); strings.Contains(both, "=") {
		r = r.Fill(
			boolField(prefillFields.dpAttention, strings.Contains(both, "prefill=true")),
			boolField(decodeFields.dpAttention, strings.Contains(both, "decode=true")),
		)
	}
	multinode, stated := r.Get("is_multinode").Bool()
	if disagg, known := r.Get("disagg").Bool(); multinode && known && !disagg {
		return r.Without(decodeFields.all()...) // one engine, which the prefill role describes
	}
	if stated {
		r = r.Fill(boolField("disagg", false))
	} else {
		multinode = hasUnevenPools(r)
		r = r.With(boolField("is_multinode", multinode))
	}
	if multinode {
		return r
	}
	return asOneEngine(r)
}

func hasUnevenPools(r record.Record) bool {
	number := func(name string) float64 {
		n, _ := r.Get(name).Float()
		return n
	}
	return number(prefillFields.tp) > 0 && (number(prefillFields.tp) != number(decodeFields.tp) ||
		number(prefillFields.workers) > 1 || number(decodeFields.workers) > 1 || r.Get("disagg").True() && r.Get("tp").Absent())
}

// asOneEngine drops a row's roles and their counts, after taking from the
// prefill role what the row does not say of its engine.
func asOneEngine(r record.Record) record.Record {
	e := engineFields
	p := prefillFields
	if _, stated := r.Get(e.dpAttention).Bool(); !stated {
		r = r.Without(e.dpAttention)
	}
	r = r.Fill(
		field(e.tp, r.Get(p.tp)), field(e.ep, r.Get(p.ep)), field(e.pp, r.Get(p.pp)), field(e.dp, r.Get(p.dp)),
		field(e.dcp, r.Get(p.dcp)), field(e.pcp, r.Get(p.pcp)), field(e.dpAttention, r.Get(p.dpAttention)),
	)
	return r.Without(append(p.all(), decodeFields.all()...)...)
}

func (d *decoder) newEval(r *row, config result.Config) *result.Eval {
	eval := &result.Eval{RunID: d.runID}
	eval.Config = config
	eval.Task = d.intern(strings.ToLower(r.required("task")))
	eval.Conc = r.count("conc")
	if lengths := (result.Scenario{ISL: r.count("isl"), OSL: r.count("osl")}); lengths.ISL > 0 && lengths.OSL > 0 {
		eval.Scenario = lengths
	}
	return eval
}

// finishEval gives the candidate its eval, or the reason why it has none.
// report holds the fields that may say that it could not run.
func (m *measurement) finishEval(c *candidate, eval *result.Eval, report record.Record) {
	c.evalError = evalError(report)
	if c.evalError != "" {
		c.eval = eval
		c.fate = result.Failed
		c.reason = "the eval could not run: " + c.evalError
		return
	}
	eval.Metrics = m.metrics()
	if score, given := eval.Score(); !given {
		m.row.fault("it has no em_strict, em_flexible or score")
	} else if score.Value < 0 || score.Value > 1 {
		m.row.fault("%s is %g, not from 0 to 1", score.Name, score.Value)
	}
	if !m.row.rejects(c) {
		c.eval = eval
	}
}
