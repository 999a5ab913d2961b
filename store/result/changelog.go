package result

// Changelog is what a run's author said it changes.
type Changelog struct {
	BaseRef string           `json:"base_ref,omitempty"`
	HeadRef string           `json:"head_ref,omitempty"`
	Entries []ChangelogEntry `json:"entries,omitempty"`
}

// ChangelogEntry describes a change to the configurations that its keys name.
type ChangelogEntry struct {
	ConfigKeys  []string `json:"config_keys"`
	Description string   `json:"description"`
	PRLink      string   `json:"pr_link,omitempty"`
	EvalsOnly   bool     `json:"evals_only,omitempty"`
	AppendOnly  bool     `json:"append_only,omitempty"`
	// Retired entries end their configurations, and measure nothing.
	Retired bool `json:"retired,omitempty"`
}

// PR gives the pull request that the entry links to, or 0.
func (e ChangelogEntry) PR() int {
	_, number := ParsePullRef(e.PRLink)
	return number
}

// AppendOnly reports whether there are entries that measure, and all are append-only.
func (c Changelog) AppendOnly() bool {
	measuring := c.count(func(e ChangelogEntry) bool { return !e.Retired })
	return measuring > 0 && measuring == c.count(func(e ChangelogEntry) bool { return !e.Retired && e.AppendOnly })
}

// EvalsOnly reports whether there are entries that measure, and all are
// evals-only. In a mixed run, the other entries' benchmarks are real.
func (c Changelog) EvalsOnly() bool {
	measuring := c.count(func(e ChangelogEntry) bool { return !e.Retired })
	return measuring > 0 && measuring == c.count(func(e ChangelogEntry) bool { return !e.Retired && e.EvalsOnly })
}

// OnlyRetires reports whether there are entries and all are retirements.
func (c Changelog) OnlyRetires() bool {
	return len(c.Entries) > 0 && len(c.Entries) == c.count(func(e ChangelogEntry) bool { return e.Retired })
}

func (c Changelog) count(test func(ChangelogEntry) bool) (n int) {
	for _, e := range c.Entries {
		if test(e) {
			n++
		}
	}
	return n
}
