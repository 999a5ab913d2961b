package artifact

import "github.com/curvehouse/curvehouse/ingest/artifact/internal/record"

// shape is what a row is, by its fields.
type shape int

const (
	unknownShape shape = iota
	benchmarkRow
	clientResult
	aiperfSummary
	guideLLMBenchmark
	ownRow // of a table or script of someone's own
	evalRow
	harnessResult // lm-eval's results file
	publishedRow  // from a dashboard's API, or our export
	pageRow       // from the CSV of /inference
	pageEvalRow   // from the CSV of /evaluation
	otherPageRow  // from the CSV of a page that shows no measurements
	asideRow      // a total, or a row that is commented out
	changelogFile
	statsFile
)

// isClient is true of a measurement that a person ran by hand, of which a later one is no correction.
func (s shape) isClient() bool {
	return s == clientResult || s == aiperfSummary || s == guideLLMBenchmark || s == ownRow
}

// format is one kind of row, with its reader.
type format struct {
	shape shape
	name  string
	// matches is also told whether the file has a reading. See [ReadingRules].
	matches func(r record.Record, instructed bool) bool
	// read gives the candidate a point, an eval or a fate. It is nil for a format that holds no row of its own.
	read func(*decoder, *candidate, record.Record)
}

// formats is searched in order.
var formats = []format{
	{shape: publishedRow, name: "export", matches: isPublishedRow, read: (*decoder).readPublished},
	{shape: evalRow, name: "eval rows", matches: isEvalRow, read: (*decoder).readEvalRow},
	{shape: benchmarkRow, name: "benchmark rows", matches: isBenchmarkRow, read: (*decoder).readBenchmark},
	{shape: clientResult, name: "vLLM or SGLang client", matches: isClientResult, read: (*decoder).readClientResult},
	{shape: aiperfSummary, name: "AIPerf summary", matches: isAIPerfSummary, read: (*decoder).readAIPerf},
	{shape: guideLLMBenchmark, name: "GuideLLM report", matches: isGuideLLMBenchmark, read: (*decoder).readGuideLLM},
	{shape: harnessResult, name: "lm-eval results", matches: isHarnessResult, read: (*decoder).holdHarnessResult},
	{shape: benchmarkRow, name: "benchmark rows", matches: isPartOfBenchmarkRow, read: (*decoder).readBenchmark},
	{shape: changelogFile, name: "changelog", matches: isChangelog},
	{shape: statsFile, name: "job counts", matches: isStats},
	{shape: pageEvalRow, name: "a page's CSV", matches: isPageEvalRow, read: (*decoder).readPageEval},
	{shape: pageRow, name: "a page's CSV", matches: isPageRow, read: (*decoder).readPageRow},
	{shape: otherPageRow, name: "a page's CSV", matches: isOtherPageRow},
	{shape: ownRow, name: "rows of your own", matches: isOwnRow, read: (*decoder).readOwnRow},
	{shape: asideRow, matches: isAsideRow, read: (*decoder).readAsideRow},
}

func formatOf(r record.Record, instructed bool) format {
	for _, f := range formats {
		if f.matches(r, instructed) {
			return f
		}
	}
	return format{shape: unknownShape}
}
