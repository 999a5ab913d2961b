package standin

import (
	"cmp"
	"strconv"
	"strings"
)

// Config is what a benchmark or an eval ran on, in the producer's raw names.
type Config struct {
	// Model is the prefix, such as dsr1, and ModelPath the weights, by default the same.
	Model, ModelPath string
	// Hardware may name a runner or a cluster: b200, b200-dgxc_3, cluster:b200-dgxc.
	Hardware                   string
	Framework, Precision, Spec string
	Image, Fingerprint         string
	// TP, EP and DPAttention describe a single node.
	TP, EP      int
	DPAttention bool
	// Prefill and Decode describe a disaggregated deployment, if Decode has workers.
	Prefill, Decode Pool
	// CutNames names the job's artifacts as the producer has since September 2026.
	CutNames bool
}

// Pool is the workers of one role.
type Pool struct {
	Workers, TP, EP int
	DPAttention     bool
	// PP is 1 when it is not set.
	PP int
}

// GPUs counts the pool's GPUs.
func (p Pool) GPUs() int { return p.Workers * p.TP * max(p.PP, 1) }

// DefaultConfig is dsr1 on b200 with sglang, fp8 and TP8.
func DefaultConfig() Config {
	return Config{
		Model:     "dsr1",
		Hardware:  "b200",
		Framework: "sglang",
		Precision: "fp8",
		Spec:      "none",
		Image:     "lmsysorg/sglang:v0.5.12",
		TP:        8,
		EP:        1,
	}
}

// Disaggregated reports whether prefill and decode have their own GPUs.
func (c Config) Disaggregated() bool { return c.Decode.Workers > 0 }

// GPUs counts all GPUs.
func (c Config) GPUs() int {
	if c.Disaggregated() {
		return c.Prefill.GPUs() + c.Decode.GPUs()
	}
	return c.TP
}

// Runner gives the hardware without any "cluster:" before it.
func (c Config) Runner() string { return strings.TrimPrefix(c.Hardware, "cluster:") }

// wireIdentity holds the fields that benchmark and eval rows share.
type wireIdentity struct {
	Hardware    string `json:"hw"`
	Model       string `json:"model"`
	Framework   string `json:"framework"`
	Precision   string `json:"precision"`
	Spec        string `json:"spec_decoding"`
	Conc        int    `json:"conc"`
	Multinode   bool   `json:"is_multinode"`
	TP          *int   `json:"tp,omitempty"`
	EP          int    `json:"ep,omitempty"`
	DPAttention string `json:"dp_attention,omitempty"`
	*wirePools
}

type wirePools struct {
	PrefillWorkers     int    `json:"prefill_num_workers"`
	PrefillTP          int    `json:"prefill_tp"`
	PrefillEP          int    `json:"prefill_ep"`
	PrefillDPAttention string `json:"prefill_dp_attention"`
	DecodeWorkers      int    `json:"decode_num_workers"`
	DecodeTP           int    `json:"decode_tp"`
	DecodeEP           int    `json:"decode_ep"`
	DecodeDPAttention  string `json:"decode_dp_attention"`
	PrefillPP          int    `json:"prefill_pp,omitempty"`
	DecodePP           int    `json:"decode_pp,omitempty"`
}

func (c Config) wire(conc int) wireIdentity {
	wire := wireIdentity{
		Hardware: c.Hardware, Model: cmp.Or(c.ModelPath, c.Model), Framework: c.Framework,
		Precision: c.Precision, Spec: c.Spec, Conc: conc, Multinode: c.Disaggregated(),
	}
	if c.Disaggregated() {
		wire.wirePools = newWirePools(c.Prefill, c.Decode)
	} else {
		wire.TP, wire.EP, wire.DPAttention = &c.TP, c.EP, strconv.FormatBool(c.DPAttention)
	}
	return wire
}

func newWirePools(prefill, decode Pool) *wirePools {
	return &wirePools{
		PrefillWorkers: prefill.Workers, PrefillTP: prefill.TP, PrefillEP: max(prefill.EP, 1), PrefillPP: prefill.PP,
		PrefillDPAttention: strconv.FormatBool(prefill.DPAttention),
		DecodeWorkers:      decode.Workers, DecodeTP: decode.TP, DecodeEP: max(decode.EP, 1), DecodePP: decode.PP,
		DecodeDPAttention: strconv.FormatBool(decode.DPAttention),
	}
}
