package diagnosis

// TimeSpent cuts the mean request into its parts, in seconds. A part that is not known is nil.
type TimeSpent struct {
	// Queued and Prefill need server metrics. Prefill is all the rest of the time to the first token.
	Queued  *float64 `json:"queued"`
	Prefill *float64 `json:"prefill"`
	// FirstToken is their sum, and else the row's mean TTFT.
	FirstToken *float64 `json:"first_token"`
	// Decode is the row's mean end-to-end latency less its mean TTFT.
	Decode *float64 `json:"decode"`
}

// TimeSpent prefers the server's own seconds, which the findings quote.
func (m Measured) TimeSpent() TimeSpent {
	var t TimeSpent
	if m.Point != nil {
		ttft, hasTTFT := m.Metrics.Get("mean_ttft")
		whole, hasWhole := m.Metrics.Get("mean_e2el")
		if hasTTFT {
			t.FirstToken = &ttft
		}
		if hasTTFT && hasWhole && whole >= ttft {
			t.Decode = new(whole - ttft)
		}
	}
	if m.Summary == nil || m.Summary.Server.QueueShare == nil {
		return t
	}
	server := m.Summary.Server
	t.FirstToken = server.TTFTSeconds
	t.Queued = new(min(*server.QueueShare, 1) * *t.FirstToken)
	t.Prefill = new(*t.FirstToken - *t.Queued)
	return t
}
