package artifact

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

// statements are what a file says of its setup, apart from its row's own fields.
type statements struct {
	// server holds the sizes that the server reported.
	server record.Record
	// The importer outranks the rest: what the client was told or could see, and then lengths in the file's name.
	hints, named, averages record.Record
}

// claim is what one source says of a row.
type claim struct {
	from   result.Giver
	fields record.Record
}

// otherSpellings are fields that say the same as a --set field, which must not
// outrank them.
var otherSpellings = map[string][]string{
	"spec_decoding":       {"mtp"},
	"infmax_model_prefix": {"model_prefix"},
	"recipe_fingerprint":  {"recipe-fingerprint"},
	"scenario_type":       {"benchmark_type", "isl"},
	"offload_mode":        {"kv_offloading", "offloading"},
	"kv_offloading":       {"offloading"},
}

func isSized(r record.Record) bool { return !r.Get("tp", "prefill_tp").Absent() }

// fill gives a row with what it lacks, from the best source that has it. It notes where the sources disagree.
func (d *decoder) fill(c *candidate, own record.Record, stated statements) *row {
	r := &row{Record: own, instructed: c.from.instructed}
	if r.instructed {
		d.fillFromAll(c, r, stated)
	} else {
		r.Record = own.Fill(fillers(own, d.set, isSized(own))...).Fill(stated.hints...)
	}
	// An eval's own metadata gives one engine in both roles.
	mirrors := c.shape == evalRow || c.shape == harnessResult && isSized(own)
	if mirrors || !r.Get("disagg", "tp", decodeFields.workers).Absent() {
		return r
	}
	prefill, decode, total := r.count(prefillFields.tp), r.count(decodeFields.tp), r.count("num_gpus")
	if prefill > 0 && decode > 0 && (total == 0 || total >= prefill+decode) {
		r.Record = r.With(boolField("disagg", true))
	}
	return r
}

// fillers gives the fields that may be added to a row. One that gives its own size keeps it.
func fillers(r, fields record.Record, sized bool) record.Record {
	return slices.DeleteFunc(slices.Clone(fields), func(f record.Field) bool {
		resizes := strings.Contains(f.Name, "num_") || strings.HasSuffix(f.Name, "_tp")
		return f.Absent() || sized && resizes || !r.Get(f.Name).Absent() || !r.Get(otherSpellings[f.Name]...).Absent()
	})
}

func (d *decoder) fillFromAll(c *candidate, r *row, stated statements) {
	own, given := r.Record, c.from.report.given
	isFinal := isSized(own) && !c.shape.isClient()
	if isFinal {
		given.logged = nil // the benchmark names a setup in its own way, as tp=8 for eight ranks of DP attention
	}
	r.givers = map[string]result.Giver{}
	for _, name := range reportedFields {
		if !own.Get(name).Absent() {
			r.givers[name] = result.GivenByFile
		}
	}
	for _, f := range given.typed {
		r.Record = r.Without(otherSpellings[f.Name]...).With(f)
		r.givers[f.Name] = result.GivenForFile
	}
	if given.typed.Has("model", "infmax_model_prefix") { // the row's path would outrank a name that the catalog lacks
		model := field("model", given.typed.Get("infmax_model_prefix", "model"))
		r.Record = r.Without("infmax_model_prefix", "model_prefix").With(model)
		delete(r.givers, "infmax_model_prefix")
		r.givers["model"] = result.GivenForFile
	}
	claims := []claim{{from: result.GivenByFile, fields: own}}
	take := func(from result.Giver, fields record.Record) {
		for _, f := range fillers(r.Record, fields, isFinal) {
			r.Record = r.With(f)
			r.givers[f.Name] = from
		}
		claims = append(claims, claim{from: from, fields: fields})
	}
	takeSizes := func(from result.Giver, sizes record.Record) {
		switch tp := sizes.Get("tp"); {
		case !tp.Absent() && (!r.Get(prefillFields.tp).Absent() || given.set.Has(prefillFields.tp)): // it speaks for one worker of a pool
		case !tp.Absent() && !r.Get("tp").Absent() && differs(tp, r.Get("tp")):
			take(from, record.Record{field("tp", tp)}) // the other sizes go with that one
		default:
			take(from, sizes)
		}
	}
	take(result.GivenByName, given.named)
	takeSizes(result.GivenByFile, stated.server)
	takeSizes(result.GivenByLog, sizesIn(given.logged))
	take(result.GivenForAll, given.set)
	// A client may call a model by any name, and the server knows which weights it loaded.
	logged := withoutSizes(given.logged)
	if called := d.modelIn(stated.hints); called != "" && (d.knows(called) || !d.knows(d.modelIn(logged))) {
		take(result.GivenByFile, stated.hints)
		take(result.GivenByLog, logged)
	} else {
		take(result.GivenByLog, logged)
		take(result.GivenByFile, stated.hints)
	}
	d.doubtClaims(c, r, claims)
	take(result.GivenByName, stated.named)
	take(result.GivenAverage, stated.averages)
	d.reportFields(c, r)
}

// modelIn gives the model that some fields name, or "".
func (d *decoder) modelIn(fields record.Record) string {
	if !fields.Has("model", "infmax_model_prefix", "model_prefix") {
		return ""
	}
	return d.modelKey(&row{Record: fields, instructed: true})
}

func (d *decoder) knows(model string) bool {
	_, known := d.catalog.LookupModel(model)
	return known
}

// doubtClaims notes each claim that the row does not follow.
func (d *decoder) doubtClaims(c *candidate, r *row, claims []claim) {
	if !slices.ContainsFunc(claims[1:], func(said claim) bool { return len(said.fields) > 0 }) && len(c.from.report.given.typed) == 0 {
		return // the row alone speaks
	}
	model := d.modelIn(r.Record)
	for _, said := range claims {
		disagree := func(name, taken, other string) {
			c.doubt(conflictKind(name, said.from), "is taken as %s=%.60s (%s), and not as %.60s (%s)",
				name, taken, r.giverOf(name), other, said.from)
		}
		if other := d.modelIn(said.fields); other != model && d.knows(other) {
			disagree("model", model, other)
		}
		for _, f := range said.fields {
			if giver, noted := r.givers[f.Name]; noted && giver != said.from && !f.Absent() && d.disagrees(f, r.Get(f.Name)) {
				disagree(f.Name, r.Get(f.Name).Text(), f.Text())
			}
		}
	}
}

func conflictKind(name string, loser result.Giver) string { return name + " " + string(loser) }

func (r *row) giverOf(name string) result.Giver {
	if giver, given := r.givers["infmax_model_prefix"]; given && name == "model" {
		return giver
	}
	return r.givers[name]
}

func (d *decoder) disagrees(claimed record.Field, taken record.Value) bool {
	switch claimed.Name {
	case "model", "infmax_model_prefix":
		return false // they are compared together
	case "hw":
		return d.catalog.HardwareKey(claimed.Text()) != d.catalog.HardwareKey(taken.Text())
	case "precision":
		return d.catalog.PrecisionKey(claimed.Text()) != d.catalog.PrecisionKey(taken.Text())
	case "framework": // an engine does not know that it runs under Dynamo
		engine, _ := d.catalog.FrameworkKey(claimed.Text())
		framework, _ := d.catalog.FrameworkKey(taken.Text())
		return !strings.Contains(framework, engine)
	case "spec_decoding": // the benchmark says mtp of several methods
		return (claimed.Lower() == "none") != (taken.Lower() == "none")
	}
	return differs(claimed.Value, taken)
}

func differs(a, b record.Value) bool {
	x, isNumber := a.Float()
	y, _ := b.Float()
	return a.Lower() != b.Lower() && (!isNumber || x != y)
}
