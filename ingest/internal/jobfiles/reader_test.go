package jobfiles

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/store/diagnosis"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestATraceIsCountedAsItsRowIs(t *testing.T) {
	e := read(Job{}, someTrace)
	counts := *e.Summary.Requests
	near(t, 0.92, counts.P90TTFT)
	counts.P90TTFT = nil
	rt.Same(t, diagnosis.RequestCounts{
		Measured: 3, Failed: 1, Warmup: 1, CommonError: "Refused: api_key=REDACTED is wrong", CommonErrors: 1,
	}, counts)
	rt.Same(t, start, e.Summary.Origin)
	rt.Same(t, []float64{-5, 32}, []float64{e.Summary.WarmupStart, e.Summary.Duration})
	rt.Same(t, diagnosis.Request{Session: "b", Parent: "a", Conversation: "c", Depth: 1, Start: 10, End: 12, TTFT: new(0.2)}, e.Requests[2])
}

func TestDataParallelEnginesAddTheirCountsAndKeepTheirKVUse(t *testing.T) {
	e := read(minute, tableFile(
		"Endpoint,Type,Metric,avg,max,dp_rank,tp_rank",
		"h,gauge,sglang:token_usage,0.8,1,0,0",
		"h,gauge,sglang:token_usage,0.8,1,0,1", // the same engine again
		"h,gauge,sglang:token_usage,0.2,0.3,1,2",
		"h,gauge,sglang:num_running_reqs,1,5,0,0",
		"h,gauge,sglang:num_running_reqs,1,5,0,1",
		"h,gauge,sglang:num_running_reqs,1,2,1,2",
		"Endpoint,Type,Metric,count,sum,dp_rank,tp_rank",
		"h,histogram,sglang:queue_time_seconds,30,90,0,0",
		"h,histogram,sglang:queue_time_seconds,30,90,0,1",
		"h,histogram,sglang:queue_time_seconds,10,10,1,2",
		"h,histogram,sglang:time_to_first_token_seconds,40,200,,",
	))
	server := e.Summary.Server
	near(t, 1, server.KVPeak)
	near(t, 0.5, server.KVMean)
	near(t, 7, server.RunningPeak)
	near(t, 2.5, server.QueueSeconds)
	near(t, 0.5, server.QueueShare)
	rt.Same(t, nil, server.Preemptions)
	rt.Same(t, []string{"DP rank 0", "DP rank 1"}, []string{e.Summary.Engines[0].Name, e.Summary.Engines[1].Name})
}

func TestSplitRolesCountAPromptOnce(t *testing.T) {
	e := read(minute, tableFile(
		"Endpoint,Type,Metric,avg,max,dynamo_component",
		"p,gauge,vllm:kv_cache_usage_perc,0.1,0.2,prefill",
		"d,gauge,vllm:kv_cache_usage_perc,0.7,0.9,backend",
		"f,gauge,vllm:kv_cache_usage_perc,1,1,frontend",
		"Endpoint,Type,Metric,total,dynamo_component,source",
		"p,counter,vllm:prompt_tokens,1000,prefill,",
		"p,counter,vllm:prompt_tokens_by_source,600,prefill,local_cache_hit",
		"d,counter,vllm:prompt_tokens,1000,backend,",
		"d,counter,vllm:prompt_tokens_by_source,1000,backend,external_kv_transfer",
	))
	near(t, 0.9, e.Summary.Server.KVPeak)
	near(t, 0.6, e.Summary.Server.GPUHitRate)
	rt.Same(t, nil, e.Summary.Server.OffloadHitRate)
	rt.Same(t, []string{"prefill", "decode"}, []string{e.Summary.Engines[0].Role, e.Summary.Engines[1].Role})
}

func TestMetricsOverTimeWinOverTheLogTopicByTopic(t *testing.T) {
	e := read(minute, someLog, someSeries)
	rt.Same(t, []string{"engine 0: 0=0.1 1=0.3"}, series(e, diagnosis.KVUsage))
	rt.Same(t, []string{": 1=20"}, series(e, diagnosis.OutputRate))
	rt.Same(t, []string{": -30=9 10=2 20=4"}, series(e, diagnosis.Running))
	near(t, 0.3, e.Summary.Server.KVPeak)
}

func TestWarmupMetricsComeBeforeTheMeasurement(t *testing.T) {
	kv := func(slices string) string { return `{"vllm:kv_cache_usage_perc":{"series":[{` + slices + `}]}}` }
	early := fmt.Sprintf(`"timeslices":[{"start_ns":%d,"avg":0.5}]`, at(-20).UnixNano())
	e := read(minute, seriesFile(`{"warmup_metrics":`+kv(early)+`,"metrics":`+kv(timeslices("avg", 0.1))+"}"))
	rt.Same(t, []string{"engine 0: -20=0.5 0=0.1"}, series(e, diagnosis.KVUsage))
	rt.Same(t, -20, e.Summary.WarmupStart)
}

func TestALogGivesFiguresOfTheMeasurementOnly(t *testing.T) {
	e := read(minute, someLog)
	server := e.Summary.Server
	rt.Same(t, diagnosis.FromLog, server.Source)
	near(t, 0.4, server.KVPeak)
	near(t, 0.3, server.KVMean)
	near(t, 3, server.WaitingPeak)
	rt.Same(t, []string{"engine 0: -30=0.8 10=0.8 20=0.8"}, series(e, diagnosis.GPULookupRate))
	rt.Same(t, []string{"engine 0: -30=0.05 10=0.05 20=0.05"}, series(e, diagnosis.OffloadLookupRate))
	says(t, e, "queueing cannot be told from prefill")

	unplaced := read(Job{Near: start}, someLog)
	near(t, 0.99, unplaced.Summary.Server.KVPeak)
	rt.Same(t, nil, unplaced.Summary.Server.KVMean)
	says(t, unplaced, "any peaks are of the whole log")
}

func TestEnginesOfLogsAddUpAndRanksDoNot(t *testing.T) {
	e := read(minute, logFile("server.log", vllmLine(10, 0, 2, 0, 20), vllmLine(11, 1, 3, 0, 60), vllmLine(20, 0, 1, 0, 10)))
	rt.Same(t, []string{": 10=2 11=5 20=4"}, series(e, diagnosis.Running))
	rt.Same(t, []string{"engine 0: 10=0.2 20=0.1", "engine 1: 11=0.6"}, series(e, diagnosis.KVUsage))

	e = read(minute,
		logFile("node1_prefill_w0.out", sglangLine(5, "TP0", 2, 0.1), sglangLine(5, "TP1", 2, 0.1)),
		logFile("node2_decode_w0.out", sglangLine(5, "DP0 TP0", 3, 0.5), sglangLine(5, "DP1 TP1", 4, 0.7)))
	rt.Same(t, []string{": 5=9"}, series(e, diagnosis.Running))
	rt.Same(t, []string{": 5=15"}, series(e, diagnosis.OutputRate))
	rt.Same(t, 3, len(e.Summary.Engines))
}

func TestALogWithNoYearIsPlacedAcrossNewYear(t *testing.T) {
	midnight := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	shift := midnight.Sub(start).Seconds()
	job := Job{Window: NewSpan(unixSeconds(midnight)-30, unixSeconds(midnight)+30)}
	e := read(job, logFile("server.log", vllmLine(shift-10, 0, 1, 0, 1), vllmLine(shift+10, 0, 2, 0, 1)))
	rt.Same(t, []string{": 20=1 40=2"}, series(e, diagnosis.Running))
}

func TestALogOnAnotherClockGivesNoFiguresUntilItsZoneIsKnown(t *testing.T) {
	const zone = -7 * time.Hour
	local := logFile("server.log", vllmLine(zone.Seconds()+10, 0, 2, 0, 20))
	e := read(minute, local, someTelemetry)
	rt.Same(t, nil, e.Summary.Server.KVPeak)
	says(t, e, "The times in server.log lie outside the measurement")

	zoned := minute
	zoned.Zone = ZoneOf(at(zone.Seconds()+61), minute.Window.To)
	near(t, 0.2, read(zoned, local).Summary.Server.KVPeak)
}

func TestALogThatEndsAsTheMeasurementStartsIsOnTheSameClock(t *testing.T) {
	e := read(minute, someTrace, logFile("server.log", vllmLine(-12, 0, 7, 0, 80), vllmLine(-2, 0, 1, 0, 4)))
	rt.Same(t, []string{": -12=7 -2=1"}, series(e, diagnosis.Running))
	rt.Same(t, nil, e.Summary.Server.KVPeak)
	rt.Same(t, false, strings.Contains(fmt.Sprint(e.Summary.Missing), "zone"))
}

func TestFilesBesideSeveralResultsCountOnlyByTheirClocks(t *testing.T) {
	job := minute
	job.Shared, job.Unproven = true, true
	e := read(job, logFile("server_a.log", vllmLine(-600, 0, 8, 0, 90)), logFile("server_b.log", vllmLine(10, 0, 2, 0, 20)))
	rt.Same(t, []string{": 10=2"}, series(e, diagnosis.Running))

	e = read(Job{Near: start, Shared: true, Unproven: true}, someLog, someCommand)
	rt.Same(t, 0, len(e.Summary.Series)+len(e.Summary.Launches))
	says(t, e, "the files there are not tied to it")
}

func TestTelemetryIsAveragedOverTheMeasurement(t *testing.T) {
	nvidia := read(minute, someTelemetry)
	rt.Same(t, []diagnosis.GPU{
		{Index: 0, Power: new(500.0), Temperature: new(40.0), Clock: new(1980.0)},
		{Index: 1, Power: new(75.0), Temperature: new(40.0), Clock: new(1980.0)},
	}, nvidia.Summary.GPUs)
	rt.Same(t, []string{"GPU 0: -100=70 1=400 2=600", "GPU 1: 1=75"}, series(nvidia, diagnosis.Power))
	rt.Same(t, nil, read(Job{}, someTelemetry).Summary.GPUs[0].Power)

	const header = "timestamp,gpu,gfx_activity,vcn_activity,socket_power,gfx_0_clk,hotspot,mem"
	amd := read(minute, telemetryFile(
		"'CTRL' + 'C' to stop watching output:", header, fmt.Sprint(at(1).Unix(), `,0,99,"[0, 0, 'N/A']",900,2400,N/A,50`), "",
		header, fmt.Sprint(at(2).Unix(), `,0,99,"[0, 0, 'N/A']",1100,2200,71,50`)))
	rt.Same(t, []diagnosis.GPU{{Index: 0, Power: new(1000.0), Temperature: new(71.0), Clock: new(2300.0)}}, amd.Summary.GPUs)
	rt.Same(t, false, strings.Contains(fmt.Sprint(amd.Summary.Missing), "only in part"))
}

func TestALaunchIsReadFromItsCommandOrItsLog(t *testing.T) {
	typed := read(minute, someLog, someCommand).Summary.Launches[0]
	rt.Same(t, map[string]string{"model": "org/m", "max-num-seqs": "16", "tensor-parallel-size": "4", "trust-remote-code": "true"},
		typed.Flags())
	rt.Same(t, map[string]string{"VLLM_USE_V1": "1"}, typed.Env())
	rt.Same(t, strings.TrimSpace(someCommand.text), strings.Join(typed.Command, " "))

	logged := read(minute, someLog).Summary.Launches[0]
	rt.Same(t, "vllm serve org/m --port 8888 --max-num-seqs 16 --no-enable-prefix-caching", strings.Join(logged.Command, " "))

	sglang := read(minute, logFile("server.log", "SGLANG_USE_AITER=1",
		"[2026-06-11 02:58:00] server_args=ServerArgs(model_path='a, b', tp_size=2, api_key=None, cuda_graph_bs=[1, 2], "+
			"mode=<Mode.FULL: 2>, extra={'k': (1, True)}, mem_fraction_static=0.85)")).Summary.Launches[0]
	rt.Same(t, map[string]string{
		"model-path": "a, b", "tp-size": "2", "cuda-graph-bs": "1 2", "mode": "Mode.FULL", "extra": `{"k":[1,true]}`,
		"mem-fraction-static": "0.85",
	}, sglang.Flags())
	rt.Same(t, "python3 -m sglang.launch_server --model-path 'a, b' --tp-size 2 --mem-fraction-static 0.85",
		strings.Join(sglang.Command, " "))
	rt.Same(t, "1", sglang.Env()["SGLANG_USE_AITER"])
}

func TestSecretsAreNeverKept(t *testing.T) {
	for _, f := range []file{
		commandFile("HF_TOKEN=hunter2 vllm serve m --port 1"),
		commandFile("vllm serve m --api-key hunter2"),
		commandFile("vllm serve m --api_key=hunter2 hunter2"),
		commandFile(`vllm serve m --config '{"store":{"password":"a hunter2"},"size":2}'`),
		commandFile("vllm serve https://me:hunter2@host/m --url 'https://host/?access_token=hunter2&a=1'"),
		commandFile("vllm serve m --header 'Authorization: Bearer hunter2' --x hf_hunter2hunter2hunter2"),
		logFile("server.log", "non-default args: {'api_key': ['hunter2'], 'nested': Config(secret='hunter2')}"),
		logFile("server.log", "SGLANG_ADMIN_KEY=hunter2", "server_args=ServerArgs(admin_api_key='hunter2')"),
	} {
		kept := fmt.Sprint(read(minute, f).Summary.Launches)
		if strings.Contains(kept, "hunter2") || !strings.Contains(kept, diagnosis.Hidden) {
			t.Errorf("%s gives %s", f.text, kept)
		}
	}
	counts := read(minute, commandFile("SGLANG_MAX_DISPATCH_PER_TOKEN=4 vllm serve m --max-num-batched-tokens 8 --tokenizer t"))
	rt.Same(t, false, strings.Contains(fmt.Sprint(counts.Summary.Launches), diagnosis.Hidden))
}

func TestLookalikeNamesAreSecretOnlyByTheirValues(t *testing.T) {
	for _, command := range []string{
		"HF_TOKEN_READ=hunter2 NGC_KEY_2=hunter2 HFTOKEN=hunter2 REDIS_PW=hunter2 MY_NEW_HF_TOKEN=hunter2 vllm serve m",
		`vllm serve m --config '{"accessToken":"hunter2","privateKey":"hunter2","passphrase":"hunter2"}'`,
		"vllm serve m --admin-api-key -Shunter2 --url redis://me:a/hunter2@host",
		"docker run -e HF_TOKEN=hunter2 --password hunter2 image vllm serve m",
	} {
		if kept := fmt.Sprint(read(minute, commandFile(command)).Summary.Launches); strings.Contains(kept, "hunter2") || len(kept) < 40 {
			t.Errorf("%s gives %s", command, kept)
		}
	}
	const plain = `vllm serve m --compilation-config '{"pass_config":{"a":1}}' --speculative-token-map /a/map.pt --kv-key-dtype fp8`
	rt.Same(t, plain, strings.Join(read(minute, commandFile(plain)).Summary.Launches[0].Command, " "))
}

func TestTheServerIsFoundInAShortScript(t *testing.T) {
	for script, want := range map[string]string{
		"#!/bin/sh\nset -e\nexport A=1\nvllm serve m \\\n  --x 1 > log 2>&1 &\ntail -f log": "A=1 vllm serve m --x 1",
		"cd /work && A=1 vllm serve m --x 1 | tee log":                                      "A=1 vllm serve m --x 1",
		"A=1 vllm serve m\n  --x 1\n":                                                       "A=1 vllm serve m --x 1",
		"A=1 numactl -N0 vllm serve m --x 1":                                                "A=1 numactl -N0 vllm serve m --x 1",
	} {
		rt.Same(t, []diagnosis.Launch{{
			Engine: "vllm", Typed: map[string]string{"model": "m", "x": "1"}, TypedEnv: map[string]string{"A": "1"},
			Command: []string{"A=1", strings.TrimSuffix(want[4:], " --x 1"), "--x 1"},
		}}, read(minute, commandFile(script)).Summary.Launches)
	}
}

func TestARequestWaitsAtEachRoleInTurn(t *testing.T) {
	table := func(engine, queue string, decodeTTFT float64) file {
		return tableFile("Endpoint,Type,Metric,count,sum,dynamo_component",
			"p,histogram,"+engine+queue+",10,120,prefill", "d,histogram,"+engine+queue+",10,10,backend",
			"p,histogram,"+engine+"time_to_first_token_seconds,10,140,prefill",
			fmt.Sprintf("d,histogram,%stime_to_first_token_seconds,10,%g,backend", engine, 10*decodeTTFT))
	}
	for _, f := range []file{table("vllm:", "request_queue_time_seconds", 1.5), table("sglang:", "queue_time_seconds", 15.5)} {
		server := read(minute, f).Summary.Server
		near(t, 13, server.QueueSeconds)
		near(t, 15.5, server.TTFTSeconds)
		rt.Same(t, "prefill", server.QueueRole)
	}
}

func TestAWorkersRoleMayBeItsFolders(t *testing.T) {
	launch := func(name string) file { return logFile(name, "non-default args: {'max_num_seqs': 1}") }
	launches := read(minute, launch("logs/prefill/node0.log"), launch("logs/decode_0/node1.log"),
		launch("decode-test/server.log")).Summary.Launches
	rt.Same(t, []string{"", "prefill", "decode"}, []string{launches[0].Role, launches[1].Role, launches[2].Role})
}

func TestAnEarlierCopyOfALogIsNotASecondEngine(t *testing.T) {
	whole := []string{vllmLine(0, 0, 1, 0, 1), vllmLine(20, 0, 2, 0, 2), vllmLine(40, 0, 3, 0, 3), vllmLine(60, 0, 4, 0, 4)}
	cut, full := logFile("server.log", whole[:3]...), logFile("logs/server.log", whole...)
	for _, e := range []*diagnosis.Evidence{read(minute, cut, full), read(minute, full, cut), read(minute, full, full)} {
		rt.Same(t, []string{": 0=1 20=2 40=3 60=4"}, series(e, diagnosis.Running))
	}
}

func TestACommandAmongSeveralLaunchesIsNobodys(t *testing.T) {
	job := minute
	job.Shared, job.Unproven = true, true
	e := read(job, commandFile("vllm serve m --max-num-seqs 4"), commandFile("vllm serve m --max-num-seqs 16"), someLog)
	rt.Same(t, "16", e.Summary.Launches[0].Flags()["max-num-seqs"])
	says(t, e, "the command files there are not tied to it")
}

func TestAFileThatStopsEarlySaysHowMuchItCovers(t *testing.T) {
	e := read(minute, someLog, someTelemetry)
	says(t, e, "server.log covers only 20 of the 60 seconds measured")
	says(t, e, "gpu_metrics.csv covers only 2 of the 60 seconds measured")
}

func TestPythonsNaNCostsOnlyItsOwnFigure(t *testing.T) {
	e := read(minute, traceFile(request(1, 100, "", `,"other":[NaN, -Infinity]`),
		strings.Replace(request(2, 100, "", ""), ":100,", ":NaN,", 1)))
	rt.Same(t, diagnosis.RequestCounts{Measured: 2, P90TTFT: new(0.1)}, *e.Summary.Requests)
}
