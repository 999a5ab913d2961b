package artifact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

const maxGPUs = 1 << 20

// roleFields are the names of one role's fields.
type roleFields struct{ tp, ep, pp, dp, dcp, pcp, dpAttention, workers, gpus, hw, hardware string }

func fieldsOfRole(role string) roleFields {
	p := strings.TrimPrefix(role+"_", "_")
	return roleFields{
		tp: p + "tp", ep: p + "ep", pp: p + "pp", dp: p + "dp_size", dcp: p + "dcp_size", pcp: p + "pcp_size",
		dpAttention: p + "dp_attention", workers: p + "num_workers", gpus: "num_" + p + "gpu", hw: p + "hw", hardware: p + "hardware",
	}
}

var (
	engineFields  = fieldsOfRole("")
	prefillFields = fieldsOfRole("prefill")
	decodeFields  = fieldsOfRole("decode")
)

// config reads the serving setup of a benchmark or an eval, so that the two
// pair. Other shapes are first put into the producer's terms.
func (d *decoder) config(r *row) result.Config {
	framework, alwaysDisagg := d.catalog.FrameworkKey(r.required("framework"))
	config := result.Config{
		Model:     d.intern(d.modelKey(r)),
		Hardware:  d.intern(d.catalog.HardwareKey(r.required("hw"))),
		Framework: d.intern(framework),
		Precision: d.intern(d.catalog.PrecisionKey(r.required("precision"))),
		Spec:      d.intern(specMethod(r)),
		Multinode: r.Get("is_multinode").True(),
	}
	if raw := r.Get("hw").Text(); config.Hardware == "" && raw != "" {
		r.fault("hw is %.40q, which names no hardware", raw)
	}
	disagg, stated := r.Get("disagg").Bool()
	if !stated {
		disagg = strings.HasPrefix(framework, "dynamo-") || strings.HasPrefix(framework, "mori-")
	}
	config.Disagg = disagg || alwaysDisagg || r.count(decodeFields.workers) > 0
	if r.instructed {
		r.checkPools(config.Disagg, stated)
	}
	d.topology(r, &config)
	return config
}

// checkPools asks where a row could mean one engine or two pools, as that halves or doubles its GPUs.
func (r *row) checkPools(disagg, stated bool) {
	hasDecode := r.count(decodeFields.tp) > 0 || r.count(decodeFields.gpus) > 0
	switch {
	case !disagg && !stated && hasDecode:
		r.asks("disagg", "to say whether decode has GPUs of its own")
	case disagg && r.Get("tp").Absent() && r.Get(prefillFields.tp).Absent() && hasDecode:
		r.asks(prefillFields.tp, "beside decode_tp")
	case disagg && r.Get("tp", decodeFields.tp, decodeFields.gpus, "num_gpus").Absent() && !r.Get(prefillFields.tp).Absent():
		r.asks(decodeFields.tp, "beside prefill_tp")
	}
}

func (d *decoder) modelKey(r *row) string {
	prefix, path := r.Get("infmax_model_prefix", "model_prefix").Keyword(), r.Get("model").Keyword()
	key := d.catalog.ModelKey(prefix, path)
	if key == "" {
		r.lacks("model")
	}
	if _, known := d.catalog.LookupModel(key); known || key == "" || prefix != "" && !r.instructed {
		return key
	}
	// A page's CSV, or a person, gives the name that pages display.
	name := cmp.Or(prefix, path)
	if keys := d.catalog.ModelKeys(name); len(keys) > 0 && !strings.Contains(name, "/") {
		return keys[0]
	}
	if r.instructed {
		return d.catalog.ModelBehind(name)
	}
	return key
}

func specMethod(r *row) string {
	if spec := strings.ToLower(r.Get("spec_decoding").Keyword()); spec != "" {
		if r.instructed && slices.Contains([]string{"no", "false", "off", "0", "disabled"}, spec) {
			return "none"
		}
		return spec
	}
	if mtp := r.Get("mtp"); mtp.Lower() == "on" || mtp.True() {
		return "mtp"
	}
	return "none"
}

func (d *decoder) topology(r *row, config *result.Config) {
	var prefill, decode result.Role
	pools := !r.Get(prefillFields.tp).Absent()
	if pools {
		prefill = d.pool(r, prefillFields, config.Hardware)
		decode = d.pool(r, decodeFields, config.Hardware)
	} else {
		prefill = r.role(engineFields)
		prefill.Workers = 0
		prefill.GPUs = gpusOf(prefill, 1)
	}
	statedPrefill, statedDecode := r.count(prefillFields.gpus), r.count(decodeFields.gpus)
	statedTotal := r.count("num_gpus", "num_aggregate_gpu")
	// Before rows described their pools, tp was the total and these its parts.
	if !pools && statedDecode > 0 && (statedPrefill != prefill.TP || statedDecode != prefill.TP) {
		decode = prefill
		pools = true
	}
	if pools {
		prefill.GPUs, decode.GPUs = cmp.Or(statedPrefill, prefill.GPUs), cmp.Or(statedDecode, decode.GPUs)
	}
	if config.Disagg && prefill.GPUs > 0 && decode.GPUs > 0 {
		config.GPUs = prefill.GPUs + decode.GPUs
		if statedPrefill == 0 || statedDecode == 0 {
			config.GPUs = cmp.Or(statedTotal, config.GPUs)
		}
	} else {
		if prefill.GPUs == 0 && decode.GPUs > 0 {
			prefill = decode
		}
		prefill.GPUs = cmp.Or(statedPrefill, statedTotal, prefill.GPUs)
		decode = prefill
		config.GPUs = prefill.GPUs
	}
	config.Prefill = prefill
	config.Decode = decode
	r.checkGPUs(config, pools)
}

func (r *row) checkGPUs(config *result.Config, pools bool) {
	switch {
	case config.GPUs > maxGPUs:
		r.fault("tp and the other sizes give more than %d GPUs", maxGPUs)
	case config.GPUs == 0 && pools:
		r.fault("prefill_tp and num_prefill_gpu are 0, so the row has no GPUs")
	case config.Prefill.TP == 0 && !pools && !slices.Contains(r.missing, prefillFields.tp):
		r.positive("tp")
	}
}

func (r *row) role(names roleFields) result.Role {
	role := result.Role{
		TP: r.count(names.tp), EP: max(r.count(names.ep), 1), PP: max(r.count(names.pp), 1),
		DCP: max(r.count(names.dcp), 1), PCP: max(r.count(names.pcp), 1),
		DPAttention: r.Get(names.dpAttention).True(), Workers: r.count(names.workers),
	}
	// DP attention has a rank on each of the TP GPUs, whether or not the row says so.
	if dp := r.count(names.dp); dp > 1 && (!role.DPAttention || dp != role.TP) {
		role.DP = dp
	}
	return role
}

func (d *decoder) pool(r *row, names roleFields, hardware string) result.Role {
	role := r.role(names)
	role.GPUs = gpusOf(role, role.Workers)
	if raw := r.Get(names.hw, names.hardware).Text(); raw != "" {
		if own := d.catalog.HardwareKey(raw); own != hardware {
			role.Hardware = d.intern(own)
		}
	}
	return role
}

// gpusOf leaves out EP, DCP and DP attention, which divide the same GPUs in another way.
func gpusOf(role result.Role, workers int) int {
	replicas := max(role.DP, 1)
	if role.DPAttention && replicas <= role.TP {
		replicas = 1
	}
	gpus := float64(role.TP) * float64(role.PP) * float64(role.PCP) * float64(replicas) * float64(max(workers, 1))
	return int(min(gpus, maxGPUs+1))
}

// ownConfig reads a setup that Curvehouse wrote, taking names and counts as given.
func (d *decoder) ownConfig(r *row) result.Config {
	config := result.Config{
		Model: d.intern(r.required("model")), Hardware: d.intern(r.required("hw")),
		Framework: d.intern(r.required("framework")), Precision: d.intern(r.required("precision")),
		Spec:   d.intern(cmp.Or(r.Get("spec_decoding").Text(), "none")),
		Disagg: r.Get("disagg").True(), Multinode: r.Get("is_multinode").True(),
		GPUs: r.count("gpus"),
	}
	if config.GPUs == 0 || config.GPUs > maxGPUs {
		r.fault("gpus is not from 1 to %d", maxGPUs)
	}
	role := func(names roleFields) result.Role {
		role := r.role(names)
		role.GPUs = r.count(names.gpus)
		role.Hardware = d.intern(r.Get(names.hardware).Text())
		if r.Get(names.gpus).Absent() {
			role.GPUs = config.GPUs
		}
		if role.Hardware == config.Hardware {
			role.Hardware = ""
		}
		return role
	}
	config.Prefill, config.Decode = role(prefillFields), role(decodeFields)
	return config
}
