package mcp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/query"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

var explainTool = tool{
	name: "explain",
	description: "Say why a run's curves bend, from its traces, server metrics and logs, and which flags changed since the baseline. " +
		"Give run, or point for one point's server figures and launch command. Findings are no part of a decision.",
}

type explainInput struct {
	Run      string `json:"run,omitempty" jsonschema:"a run's ID or address"`
	Point    string `json:"point,omitempty" jsonschema:"a point's ID, from curves or from a finding"`
	Baseline string `json:"baseline,omitempty" jsonschema:"with run: another run, or a day as YYYY-MM-DD, to compare with instead"`
	paged
}

type explained struct {
	about
	RunID    string           `json:"run_id"`
	Units    string           `json:"units"`
	Curves   []explainedCurve `json:"curves,omitempty"`
	Findings []finding        `json:"findings"`
	Changes  []launchChange   `json:"launch_changes"`
	Server   *serverFigures   `json:"server,omitempty" jsonschema:"of a point; a figure that was not recorded is null"`
	Commands []command        `json:"commands,omitempty" jsonschema:"of a point"`
}

type explainedCurve struct {
	Number     int       `json:"curve"`
	Label      foreign   `json:"label"`
	Points     int       `json:"point_count"`
	PointsRead int       `json:"points_with_evidence" jsonschema:"the others have no finding for lack of files"`
	Headlines  []foreign `json:"headlines"`
	Launch     foreign   `json:"launch" jsonschema:"what its launch changes rest on"`
}

type finding struct {
	Curve   int            `json:"curve,omitempty"`
	PointID string         `json:"point_id"`
	Conc    int            `json:"concurrency"`
	Kind    diagnosis.Kind `json:"kind"`
	Message foreign        `json:"message"`
}

type launchChange struct {
	Curve int     `json:"curve,omitempty"`
	Name  foreign `json:"name"`
	From  foreign `json:"from" jsonschema:"empty if it was not set"`
	To    foreign `json:"to"`
	Where foreign `json:"where,omitempty"`
}

type serverFigures struct {
	KVPeak      *float64 `json:"kv_cache_peak"`
	Queued      *float64 `json:"mean_queue_seconds"`
	QueueShare  *float64 `json:"queue_share_of_ttft"`
	RunningPeak *float64 `json:"running_requests_peak"`
	WaitingPeak *float64 `json:"waiting_requests_peak"`
	Preemptions *float64 `json:"preemptions"`
}

type command struct {
	Role  foreign   `json:"role,omitempty"`
	Words []foreign `json:"words"`
	// FromLog says that there was no command file.
	FromLog bool `json:"from_log" jsonschema:"put together from the server's log, and so perhaps not whole"`
}

const (
	evidenceUnits    = "Times are seconds. KV cache use and shares run from 0 to 1."
	evidencePerPage  = 15
	flagsPerPage     = 40
	eitherRunOrPoint = "give either run or point"
)

func (c *call) needPoint(ctx context.Context, text string) (query.Subject, error) {
	id, err := link.PositiveInt(strings.TrimSpace(text))
	if err != nil {
		return query.Subject{}, invalid("point", err)
	}
	if err := c.need(query.Needs{}); err != nil {
		return query.Subject{}, err
	}
	return query.FindPoint(ctx, c.source, id)
}

func findingsOf(curve int, p *result.Point, found []diagnosis.Finding) []finding {
	return lists.Map(found, func(f diagnosis.Finding) finding {
		return finding{Curve: curve, PointID: strconv.FormatInt(p.ID, 10), Conc: p.Conc, Kind: f.Kind, Message: quote(f.Message)}
	})
}

func changesOf(curve int, changes []diagnosis.Change) []launchChange {
	return lists.Map(changes, func(c diagnosis.Change) launchChange {
		return launchChange{Curve: curve, Name: quote(c.Name), From: quote(c.From), To: quote(c.To), Where: quote(c.Where)}
	})
}

func explain(ctx context.Context, c *call, in explainInput) (out explained, err error) {
	switch {
	case (in.Run == "") == (in.Point == ""):
		return out, invalid("run", errors.New(eitherRunOrPoint))
	case in.Point != "" && in.Baseline != "":
		return out, invalid("baseline", errors.New("it goes with run; a point is compared with what its run replaces"))
	case in.Point != "":
		out, err = explainPoint(ctx, c, in)
	default:
		out, err = explainRun(ctx, c, in)
	}
	if err != nil {
		return out, err
	}
	out.Units = evidenceUnits
	out.Findings = append([]finding{}, onPage(c, out.Findings, evidencePerPage)...)
	out.Changes = append([]launchChange{}, onPage(c, out.Changes, evidencePerPage)...)
	return out, nil
}

func explainRun(ctx context.Context, c *call, in explainInput) (out explained, err error) {
	run, q, err := c.needRun(in.Run, in.Baseline)
	if err != nil {
		return out, err
	}
	r, err := query.AskExplanation(ctx, c.source, run.ID, q)
	if err != nil {
		return out, err
	}
	c.begin(q.URL(link.Run(run.ID)), in.paged)
	c.notice(r.Progress.Failure)
	out.RunID = run.ID
	for _, curve := range r.Curves {
		out.Changes = append(out.Changes, changesOf(curve.Number, curve.Launch.Changes)...)
		for _, p := range curve.Points {
			out.Findings = append(out.Findings, findingsOf(curve.Number, p.Point.Point, p.Findings)...)
		}
	}
	out.Curves = lists.Map(onPage(c, r.Curves, evidencePerPage), func(curve query.ExplainedCurve) explainedCurve {
		return explainedCurve{
			Number:     curve.Number,
			Label:      quote(curve.Label),
			Points:     len(curve.Points),
			PointsRead: curve.WithEvidence(),
			Headlines:  quoteAll(curve.Headlines),
			Launch:     quote(curve.LaunchText()),
		}
	})
	return out, nil
}

func explainPoint(ctx context.Context, c *call, in explainInput) (out explained, err error) {
	subject, err := c.needPoint(ctx, in.Point)
	if err != nil {
		return out, err
	}
	r, err := query.AskDiagnosis(ctx, c.source, subject, link.Query{AllEvidence: true})
	if err != nil {
		return out, err
	}
	c.begin(subject.Path.URL(), in.paged)
	c.notice(r.Missing()...)
	c.notice(r.Launch.Notes...)
	if r.Launch.Compared == 0 {
		c.notice("Its launch was not compared with a baseline's.")
	}
	server := r.Record.Server
	return explained{
		RunID:    subject.Run.ID,
		Findings: findingsOf(0, subject.Point, r.Findings),
		Changes:  changesOf(0, r.Launch.Changes),
		Server: &serverFigures{
			KVPeak:      roundedOrNil(server.KVPeak),
			Queued:      roundedOrNil(server.QueueSeconds),
			QueueShare:  roundedOrNil(server.QueueShare),
			RunningPeak: server.RunningPeak,
			WaitingPeak: server.WaitingPeak,
			Preemptions: server.Preemptions,
		},
		Commands: lists.Map(r.Record.Launches, func(l diagnosis.Launch) command {
			return command{Role: quote(l.Role), Words: quoteAll(onPage(c, l.Command, flagsPerPage)), FromLog: len(l.Typed) == 0}
		}),
	}, nil
}

var searchLogTool = tool{
	name: "search_log",
	description: "Search a point's server log, or the GitHub log of one of a run's jobs, for some text in any letter case. " +
		"Matches come with two lines on either side. Without text, a job's log gives the lines around its error.",
}

type searchLogInput struct {
	Point string `json:"point,omitempty" jsonschema:"a point's ID, for its server log"`
	Run   string `json:"run,omitempty" jsonschema:"with job: a run's ID or address"`
	Job   string `json:"job,omitempty" jsonschema:"a job's ID, as review gives it"`
	Text  string `json:"text,omitempty" jsonschema:"plain text, and not a pattern"`
	paged
}

type logExcerpt struct {
	about
	Total   int       `json:"total_lines"`
	Matches int       `json:"matches"`
	Cause   string    `json:"cause,omitempty" jsonschema:"of a job's failure, if no text was given"`
	Lines   []logLine `json:"lines"`
}

type logLine struct {
	Number int     `json:"n"`
	Match  bool    `json:"match,omitempty"`
	Text   foreign `json:"text"`
}

func searchLog(ctx context.Context, c *call, in searchLogInput) (out logExcerpt, err error) {
	const perPage = 40
	search := query.LogSearch{Text: in.Text, Page: int64(in.Page), PageSize: perPage, LinesOnly: true}
	var excerpt query.Excerpt
	switch {
	case in.Point != "" && in.Run+in.Job == "":
		excerpt, err = searchServerLog(ctx, c, in, search)
	case in.Point == "" && in.Run != "" && in.Job != "":
		excerpt, out.Cause, err = searchJobLog(ctx, c, in, search)
	default:
		err = invalid("point", errors.New("give either point, or run and job"))
	}
	if err != nil {
		return out, err
	}
	out.Total, out.Matches = excerpt.Total, excerpt.Matches
	c.about.Pages = max(c.about.Pages, int(excerpt.Paging.Last))
	out.Lines = lists.Map(excerpt.Lines, func(line query.LogLine) logLine {
		return logLine{Number: line.Number, Match: line.Marked, Text: quote(around(line.Text, in.Text))}
	})
	return out, nil
}

// around cuts a long line down to the part that holds some text, or else to its start.
func around(line, text string) string {
	const before, width = 80, 240
	line = strings.TrimRight(line, "\r\n")
	length := utf8.RuneCountInString(line)
	if length <= width {
		return line
	}
	// Lowering keeps the number of runes, though not of bytes.
	lowered := strings.ToLower(line)
	from := max(utf8.RuneCountInString(lowered[:max(strings.Index(lowered, strings.ToLower(text)), 0)])-before, 0)
	cut := fmt.Sprintf("%.*s", width, line[len(fmt.Sprintf("%.*s", from, line)):])
	if from > 0 {
		cut = "…" + cut
	}
	if from+width < length {
		cut += "…"
	}
	return cut
}

func searchServerLog(ctx context.Context, c *call, in searchLogInput, search query.LogSearch) (query.Excerpt, error) {
	subject, err := c.needPoint(ctx, in.Point)
	if err != nil {
		return query.Excerpt{}, err
	}
	c.begin(link.Query{Search: in.Text}.URL(subject.Path.Log()), in.paged)
	return query.SearchServerLog(ctx, c.source, subject, search)
}

func searchJobLog(
	ctx context.Context, c *call, in searchLogInput, search query.LogSearch,
) (excerpt query.Excerpt, cause string, err error) {
	id, err := runID(in.Run)
	if err != nil {
		return excerpt, "", err
	}
	job, err := link.PositiveInt(strings.TrimSpace(in.Job))
	if err != nil {
		return excerpt, "", invalid("job", err)
	}
	if err := c.need(query.Needs{Runs: []string{id}}); err != nil {
		return excerpt, "", err
	}
	log, err := query.AskJobLog(ctx, c.source, id, job)
	if err != nil {
		return excerpt, "", err
	}
	c.begin(link.JobLog(id, job).URL(), in.paged)
	excerpt, err = search.In(ctx, strings.NewReader(log.Text))
	if in.Text == "" && log.Job.Failed() {
		var lines []query.LogLine
		cause, lines = log.Diagnose()
		lines = lists.Keep(lines, func(line query.LogLine) bool { return line.Number != 0 })
		excerpt.Lines, excerpt.Paging = onPage(c, lines, search.PageSize), query.Paging{}
	}
	return excerpt, cause, err
}
