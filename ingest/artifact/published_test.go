package artifact

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/curvehouse/curvehouse/store/result"
)

const someRunURL = "https://example.test/owner/repo/actions/runs/7"

func apiRow(conc int) fields {
	return fields{
		"id":                  "1",
		"model":               "dsr1",
		"hardware":            "b200",
		"framework":           "trt",
		"precision":           "fp8",
		"spec_method":         "none",
		"disagg":              false,
		"is_multinode":        false,
		"prefill_tp":          8,
		"prefill_ep":          8,
		"prefill_num_workers": 0,
		"num_prefill_gpu":     64,
		"decode_tp":           8,
		"decode_ep":           8,
		"decode_num_workers":  0,
		"num_decode_gpu":      64,
		"isl":                 1024,
		"osl":                 1024,
		"conc":                conc,
		"date":                "2026-02-03",
		"run_url":             someRunURL + "/attempts/1",
		"metrics":             fields{"tput_per_gpu": 10, "output_tput_per_gpu": 4},
	}
}

func TestOldAPIRows(t *testing.T) {
	p := onlyPoint(t, decodePublished(t, imported("a.json", toJSON(apiRow(4)))))
	same(t, [3]int{8, 8, 8}, [3]int{p.GPUs, p.Prefill.GPUs, p.Decode.GPUs})
	same(t, map[string]float64{"tput_per_gpu": 10, "output_tput_per_gpu": 4}, valuesOf(p.Metrics))

	p = onlyPoint(t, decodePublished(t, imported("a.json", toJSON(apiRow(4).with(fields{
		"benchmark_type": "agentic_traces", "isl": nil, "osl": nil, "offload_mode": "on", "curve_date": "2026-03-01",
		"metrics": fields{"tput_per_gpu": 10, "p90_itl": 0.5, "p90_intvty": 9, "kv_offload_backend": "lmcache"},
	})))))
	same(t, true, p.Agentic() && p.OffloadBackend == "lmcache" && metric(t, p.Metrics, "p90_intvty") == 2)
	same(t, []result.Fact{{Name: "kv_offload_backend", Value: "lmcache"}}, p.Facts)

	eval := apiRow(4).with(fields{
		"task":                "gsm8k",
		"disagg":              true,
		"prefill_num_workers": 1,
		"decode_num_workers":  2,
		"metrics":             fields{"em_strict": 0.9},
	})
	same(t, 8, onlyEval(t, decodePublished(t, imported("a.json", toJSON(eval)))).GPUs)
	same(t, 24, onlyEval(t, decodePublished(t, imported("a.json", toJSON(eval.with(fields{"is_multinode": true}))))).GPUs)
}

func TestPublishedRowsMerge(t *testing.T) {
	full := apiRow(4).with(fields{"image": "i", "offload_mode": "off", "metrics": fields{"tput_per_gpu": 10, "std_ttft": 1}})
	latest := imported("latest.json", toJSON(full.with(fields{"run_url": someRunURL})))
	latest.CreatedAt = time.Unix(9, 0)
	history := imported("history.json", rowsJSON(
		apiRow(4).with(fields{
			"run_url":        someRunURL + "/attempts/2",
			"run_started_at": "2026-02-03 22:38:12+00",
			"metrics":        fields{"tput_per_gpu": 20},
		}), apiRow(8),
	))
	runs, _, err := SplitPublished([]File{latest, history}, nil)
	succeeds(t, err)
	same(t, result.Run{
		ID:        "7",
		Repo:      "owner/repo",
		URL:       someRunURL,
		Attempt:   2,
		Date:      "2026-02-03",
		StartedAt: time.Date(2026, 2, 3, 22, 38, 12, 0, time.UTC),
	}, runs[0].Run)
	reversed, _, _ := SplitPublished([]File{history, latest}, nil)
	same(t, runs, reversed)

	out := decodePublished(t, latest, history)
	same(t, 2, len(out.Points))
	same(t, "i", out.Points[0].Image)
	same(t, map[string]float64{"tput_per_gpu": 20, "std_ttft": 1}, valuesOf(out.Points[0].Metrics))
	same(t, onlyPoint(t, decodePublished(t, latest)).ID, out.Points[0].ID)

	// Figures known to be of an earlier attempt belong to another measurement.
	out = decodePublished(t, imported("attempt1.json", toJSON(full)), history)
	same(t, map[string]float64{"tput_per_gpu": 20}, valuesOf(out.Points[0].Metrics))
}

func TestSplitReadsNoRowTwice(t *testing.T) {
	plain, broken := imported("plain.json", toJSON(fixedRow(1))), imported("broken.json", "{")
	mixed := imported("mixed.zip",
		zipped("api.json", rowsJSON(apiRow(4), apiRow(8).without("run_url")), "bmk_x/a.json", toJSON(fixedRow(2))))
	runs, local, err := SplitPublished([]File{plain, broken, mixed}, nil)
	succeeds(t, err)
	same(t, 4, onlyPoint(t, decode(imported("rows.json", string(runs[0].Rows)))).Conc)
	same(t, []File{broken, plain}, []File{local[0], local[3]})
	same(t, counts(3, 0, 0, 0), decode(local...).Rows)

	_, _, err = SplitPublished([]File{imported("a.parquet", "PAR1PAR1")},
		func([]byte) ([]byte, error) { return nil, errors.New("no footer") })
	contains(t, err, "a.parquet: no footer")
}

// exportRow writes a point as the JSON export does.
func exportRow(p *result.Point) fields {
	facts := fields{}
	for _, fact := range p.Facts {
		facts[fact.Name] = fact.Value
	}
	row := oldAPIRow(p).with(fields{
		"id":                 fmt.Sprint(p.ID),
		"run_id":             p.RunID,
		"state":              "official",
		"date":               "2026-02-03",
		"append_only":        true,
		"gpus":               p.GPUs,
		"facts":              facts,
		"benchmark_type":     p.BenchmarkType(),
		"offload_mode":       p.Offload,
		"offload_backend":    p.OffloadBackend,
		"recipe_fingerprint": p.Fingerprint,
	})
	if p.Agentic() {
		row["isl"], row["osl"] = nil, nil
	}
	for name, role := range map[string]result.Role{"prefill": p.Prefill, "decode": p.Decode} {
		row[name+"_pp"] = role.PP
		row[name+"_dcp_size"] = role.DCP
		row[name+"_pcp_size"] = role.PCP
		row[name+"_hardware"] = role.Hardware
		row[name+"_dp_size"] = max(role.DP, 1)
	}
	return row
}

func TestExportThenImportGivesTheSamePoints(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("=+-@'\",;.# \t\n01aé")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		rows := []fields{
			disaggRow().with(fields{"decode_hw": "h200", "workers": []fields{{"role": "decode"}}}),
			agenticRow().with(fields{"offloading": "cpu", "dp_size": 2}),
		}
		for i, row := range rows {
			rows[i] = row.with(fields{
				"image": text.Draw(t, "image"), "recipe_fingerprint": text.Draw(t, "fingerprint"), "router": text.Draw(t, "router"),
				"precision": "p" + text.Draw(t, "precision"), fmt.Sprint("extra", i): rapid.Float64().Draw(t, "extra"),
			})
		}
		want := Decode(Input{RunID: "local-0123abcd", Files: []File{imported("a.json", rowsJSON(rows...))}, Catalog: builtin}).Points
		same(t, 2, len(want))
		var asJSON, asParquet, asCSV []fields
		for _, p := range want {
			row := exportRow(&p)
			flat := row.with(fields{"id": p.ID, "facts": toJSON(row["facts"]), "workers": p.Workers})
			columns := flat.without("metrics")
			for name, value := range p.Metrics.All() {
				columns[name] = value
			}
			asJSON = append(asJSON, row)
			asParquet = append(asParquet, flat)
			asCSV = append(asCSV, columns)
		}
		for _, content := range []string{rowsJSON(asJSON...), csvOf(asCSV...), "PAR1PAR1"} {
			runs, _, err := SplitPublished([]File{imported("export", content)},
				func([]byte) ([]byte, error) { return []byte(rowsJSON(asParquet...)), nil })
			succeeds(t, err)
			same(t, result.Run{ID: "local-0123abcd", Date: "2026-02-03", AppendOnly: true}, runs[0].Run)
			same(t, want, Decode(Input{
				RunID:   runs[0].Run.ID,
				Files:   []File{imported("rows.json", string(runs[0].Rows))},
				Catalog: builtin,
			}).Points, ignoreSource)
		}
	})
}

func TestGPUsOfAMirroredRow(t *testing.T) {
	sized := func(tp, ep, count int, metrics fields) fields {
		return apiRow(4).with(fields{
			"prefill_tp": tp, "decode_tp": tp, "prefill_ep": ep, "decode_ep": ep, "num_prefill_gpu": count, "num_decode_gpu": count,
			"metrics": metrics.with(fields{"tput_per_gpu": 10}),
		})
	}
	pools := fields{"is_multinode": true, "disagg": true, "prefill_num_workers": 1, "decode_num_workers": 1}
	for _, c := range []struct {
		row      fields
		topology string
		gpus     int
	}{
		{sized(4, 1, 4, fields{"pp": 2, "dcp_size": 4}), "TP4/PP2/DCP4", 8},
		{sized(4, 1, 8, fields{"pp": 2}), "TP4/PP2", 8},
		{sized(4, 4, 16, fields{"pcp_size": 2}), "TP4/EP4/PCP2", 8},
		{sized(1, 1, 1, fields{"dp_size": 8}), "TP1/DP8", 8},
		{sized(8, 1, 4, fields{}), "TP8", 4},
		{sized(1, 1, 4, fields{"dp": 8}), "TP1", 4},
		{sized(4, 1, 4, fields{"dp_size": 2}).with(fields{"hardware": "tpuv7"}), "TP4/DP2", 4},
		{sized(4, 8, 32, fields{}).with(pools), "1×TP4/EP8 + 1×TP4/EP8", 8},
		{sized(8, 8, 4, fields{}), "TP8/EP8", 4},
		{sized(24, 1, 8, fields{}).with(fields{"disagg": true, "num_decode_gpu": 16}), "TP24", 24},
		{sized(8, 8, 64, fields{"prefill_pp": 2}).with(pools), "1×TP8/PP2/EP8 + 1×TP8/EP8", 24},
		{sized(1, 8, 8, fields{}).with(pools), "1×TP1/EP8 + 1×TP1/EP8", 16},
	} {
		p := onlyPoint(t, decodePublished(t, imported("a.json", toJSON(c.row))))
		same(t, fmt.Sprint(c.topology, " on ", c.gpus), fmt.Sprint(p.Topology(), " on ", p.GPUs))
	}
}

func TestAMirroredAgenticPointHasTheProducersRates(t *testing.T) {
	row := apiRow(4).with(fields{
		"benchmark_type": "agentic_traces", "isl": nil, "osl": nil, "is_multinode": true, "disagg": true, "prefill_ep": 1, "decode_ep": 1,
		"prefill_num_workers": 3, "num_prefill_gpu": 24, "decode_num_workers": 1, "num_decode_gpu": 8,
	})
	scaled := fields{"tput_per_gpu": 3160, "input_tput_per_gpu": 4000, "output_tput_per_gpu": 640}
	for _, metrics := range []fields{
		scaled.with(fields{"input_tput_per_total_gpu": 3000, "output_tput_per_total_gpu": 160}),
		scaled,
		scaled.with(fields{"input_tput_per_gpu": 3000, "output_tput_per_gpu": 160}),
	} {
		p := onlyPoint(t, decodePublished(t, imported("a.json", toJSON(row.with(fields{"metrics": metrics})))))
		same(t, [2]float64{3000, 160}, [2]float64{metric(t, p.Metrics, "input_tput_per_gpu"), metric(t, p.Metrics, "output_tput_per_gpu")})
	}
	fixed := row.with(fields{"benchmark_type": "single_turn", "isl": 1024, "osl": 1024, "metrics": scaled})
	same(t, 640, metric(t, onlyPoint(t, decodePublished(t, imported("a.json", toJSON(fixed)))).Metrics, "output_tput_per_gpu"))
}
