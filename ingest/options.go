package ingest

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/store"
)

// DefaultAnonymousBytes is the daily download budget of all visitors together.
const DefaultAnonymousBytes = 2 << 30

// DefaultEvidenceBytes is the daily budget for archiving evidence that the server is given.
const DefaultEvidenceBytes = 8 << 30

// Options configure an Ingester.
type Options struct {
	Store   *store.Store
	Archive archive.Archive
	GitHub  *github.Client
	// Repos are the only repositories fetched from. The first holds the official runs.
	Repos  []string
	Policy Policy
	// OfficialWorkflows publish, and SweepWorkflows measure pull requests. The
	// defaults cover the benchmark as it has been since December 2025.
	OfficialWorkflows, SweepWorkflows []string
	// ResultArtifacts are patterns of names to read as results, beside the known
	// ones. IgnoredArtifacts only look like results, and raise no Drift.
	ResultArtifacts, IgnoredArtifacts []string
	// ResultSchema is the newest result_schema_version that raises no Drift, if
	// it is newer than the one that the decoder was written for.
	ResultSchema int
	// AllowPrivate admits runs of private repositories.
	AllowPrivate bool
	// Catalog extends the built-in catalog. Nil keeps the extension in force.
	Catalog []byte
	// Replica follows the archive and never writes to it.
	Replica bool
	// SkipDamaged leaves a run empty, with its problem, when its archived bytes
	// are lost, and goes on past a lost journal entry. Otherwise either stops the work.
	SkipDamaged bool
	// OnLoss is told of each lost entry, and of how a rebuild then differs from the old database. By default they are logged.
	OnLoss func(sentence string)
	// Band is the review's noise band in percent.
	Band float64

	// StageLabels lists the labels of which a sweep's PR must have had one for
	// a comment to stage it. Empty requires none.
	StageLabels []string
	// ReviewComments keeps one comment on each PR, which reviews its newest sweep.
	ReviewComments bool
	// PublicURL starts the links in comments.
	PublicURL string
	// AnonymousBytes is how much visitors may have downloaded in one UTC day.
	AnonymousBytes int64
	// EvidenceBytes is how much evidence of staged and official runs [Ingester.Run] may archive in one UTC day.
	EvidenceBytes int64

	Log *slog.Logger
	// Now replaces the clock in tests.
	Now func() time.Time
}

// Policy says which runs of the first repository are official. Workflow, when
// set, is the only one that publishes; [Options.OfficialWorkflows] names several.
type Policy struct{ Workflow, Branch, Event string }

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	if log := o.Log; o.OnLoss == nil {
		o.OnLoss = func(sentence string) { log.Warn(sentence) }
	}
	return o
}

// wholeSeconds is the clock for every time that is stored, as GitHub's and every export's are in whole seconds.
func (o Options) wholeSeconds() time.Time { return o.Now().UTC().Truncate(time.Second) }

func (o Options) rules() policy.Rules {
	rules := policy.Rules{
		Branch:          o.Policy.Branch,
		Event:           o.Policy.Event,
		Publishing:      o.OfficialWorkflows,
		Sweeping:        o.SweepWorkflows,
		ResultArtifacts: o.ResultArtifacts,
	}
	if len(rules.Publishing) == 0 && o.Policy.Workflow != "" {
		rules.Publishing = []string{o.Policy.Workflow}
	}
	return rules.WithDefaults()
}

func (o Options) journalConfig() journal.Config {
	return journal.Config{
		Store:       o.Store,
		Archive:     o.Archive,
		Catalog:     o.Catalog,
		Replica:     o.Replica,
		SkipDamaged: o.SkipDamaged,
		OnLoss:      o.OnLoss,
		Log:         o.Log,
		Now:         o.wholeSeconds,
	}
}
