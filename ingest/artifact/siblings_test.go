package artifact

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
)

func listing(names ...string) (all []result.Artifact) {
	for i, name := range names {
		all = append(all, uploaded(int64(i+10), name, "").Artifact)
	}
	return all
}

// otherJobs are singleJob with one part changed.
func otherJobs(prefix string) (names []string) {
	for from, to := range map[string]string{
		"dsr1": "dsv4", "8k1k": "1k1k", "fp8": "fp4", "sglang": "vllm", "tp8": "tp4", "pp1": "pp2", "ep1": "ep8", "dpafalse": "dpatrue",
		"spec-none": "spec-mtp", "conc4": "conc48", "b200": "gb200", "_conc4_b200-dgxc_1": "_conc4-0123456789abcdef0123",
	} {
		names = append(names, prefix+strings.Replace(singleJob, from, to, 1))
	}
	return names
}

func TestServerLogsOfARowFromAnAggregate(t *testing.T) {
	wrong := append(otherJobs("server_logs_"), "eval_server_logs_"+singleJob,
		"gpu_metrics_"+singleJob, "server_logs_"+singleJob+"_recipe-abcd")
	all := listing(append([]string{"server_logs_" + singleJob, "server_logs_" + singleJob + "2"}, wrong...)...)
	same(t, []result.Artifact{all[1], all[0]}, ServerLogsOf(onlyPoint(t, decodeRows(fixedRow(4))), all, builtin))

	const pools = "multinode_server_logs_dsr1_8k1k_fp8_dynamo-trtllm_prefill-tp4-ep4-dptrue-nw1_decode-tp8-ep8-dpfalse-nw2" +
		"_disagg-true_spec-none_conc32x64_gb200-nv_0"
	all = listing(pools, strings.Replace(pools, "nw2", "nw3", 1))
	same(t, all[:1], ServerLogsOf(onlyPoint(t, decodeRows(disaggRow())), all, builtin))
}

func TestAPowerAuditConfirmsACutName(t *testing.T) {
	const cut = "dsr1_8k1k_fp8_sglang_tp8-p-0123456789abcdef0123"
	all := listing("server_logs_"+cut, "server_logs_"+cut[:len(cut)-1]+"4")
	p := onlyPoint(t, decodeRows(fixedRow(4).with(fields{"power_audit": fields{"source": "power_validation_" + cut + "_conc4.json"}})))
	same(t, all[:1], ServerLogsOf(p, all, builtin))
}

func TestServerLogsOfARowFromItsJob(t *testing.T) {
	f := uploaded(1, "bmk_agentic_x", toJSON(agenticRow()))
	f.Attempt = 1
	all := listing("server_logs_x", "server_logs_x", "server_logs_xy")
	all[0].Attempt = 1
	all[1].Attempt = 2
	same(t, all[:1], ServerLogsOf(onlyPoint(t, decode(f)), all, builtin))
}

func TestSampleArtifactsOfARowFromAnAggregate(t *testing.T) {
	all := listing(append([]string{"eval_" + singleJob, "eval_results_all", "eval_server_logs_" + singleJob}, otherJobs("eval_")...)...)
	same(t, all[:1], SampleArtifactsOf(onlyEval(t, decodeRows(aggregateEval())), all, builtin))
}

func tarball(t *testing.T, members ...string) string {
	t.Helper()
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for i := 0; i < len(members); i += 2 {
		succeeds(t, archive.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
		_, err := archive.Write([]byte(members[i+1]))
		succeeds(t, err)
	}
	succeeds(t, archive.Close())
	succeeds(t, compressed.Close())
	return data.String()
}

func TestServerLog(t *testing.T) {
	pools := tarball(t, "./logs/prefill.out", "one", "weights.bin", "no", "./logs/decode.log", "two\n")
	for name, c := range map[string]struct {
		content, want string
		limit         int
		truncated     bool
	}{
		"bare":            {"ready\n", "ready\n", 6, false},
		"NULs and bytes":  {zipped("server.log", "a\x00\x00b\xff"), "ab\ufffd", 99, false},
		"whole character": {zipped("server.log", "aé"), "a", 2, true},
		"tar in a zip": {
			zipped("multinode_server_logs.tar.gz", pools),
			"==> ./logs/prefill.out <==\none\n==> ./logs/decode.log <==\ntwo\n",
			99,
			false,
		},
		"long": {zipped("a.log", strings.Repeat("x", 1<<20), "b.log", "y"), "xxx", 3, true},
	} {
		t.Run(name, func(t *testing.T) {
			text, truncated, err := ServerLog(uploaded(1, "server_logs_x", c.content), c.limit)
			succeeds(t, err)
			same(t, c.want, text)
			same(t, c.truncated, truncated)
		})
	}
	_, _, err := ServerLog(uploaded(1, "server_logs_x", zipped("plot.png", "")), 9)
	contains(t, err, "holds no log")
}
