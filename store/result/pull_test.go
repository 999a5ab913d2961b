package result

import (
	"fmt"
	"strings"
	"testing"
)

func TestParsePullRef(t *testing.T) {
	for text, want := range map[string]string{
		"https://github.com/o/r/pull/1162":                "o/r 1162",
		"github.com/o/r.x/pull/1162/files?diff=split":     "o/r.x 1162",
		"https://github.com/o/r/pull/1162#issuecomment-9": "o/r 1162",
		"…/pull/1162":                        " 1162",
		"https://curves.example/pulls/1162":  " 1162",
		" #1162 ":                            " 1162",
		"o/r#1162":                           "o/r 1162",
		"PR 1162":                            " 1162",
		"pr#1162":                            " 1162",
		"PR-1162":                            " 1162",
		"pull request 1162":                  " 1162",
		"1162":                               " 0",
		"#":                                  " 0",
		"PR 1162 again":                      " 0",
		"https://github.com/o/r/issues/1162": " 0",
		"https://github.com/o/r/pull/1" + strings.Repeat("0", 9): " 0",
	} {
		if repo, number := ParsePullRef(text); fmt.Sprint(repo, " ", number) != want {
			t.Errorf("%q is %q %d, want %q", text, repo, number, want)
		}
	}
}

func TestTriesJoinWhatGitHubListsWithWhatIsStored(t *testing.T) {
	listed := func(id, conclusion string, hasResults bool) Sweep {
		return Sweep{ID: id, Status: "completed", Conclusion: conclusion, Listed: true, HasResults: hasResults}
	}
	stored := func(id, event string, pr, points int) *Run {
		return &Run{ID: id, Origin: FromGitHub, Event: event, PR: pr, Points: points, Conclusion: "success"}
	}
	tries, idle := TriesOf(
		[]Sweep{
			listed("10", "success", true), listed("11", "skipped", false), listed("12", "cancelled", false),
			listed("13", "failure", false), {ID: "14", Status: "in_progress"},
		},
		[]*Run{
			stored("9", "pull_request", 7, 3), // GitHub has deleted it
			stored("10", "pull_request", 7, 3),
			stored("15", "pull_request", 7, 0), // another workflow
			stored("16", "push", 7, 3),
			stored("17", "pull_request", 8, 3),
		},
		func(run *Run) bool { return run.PR == 7 },
	)
	var got []string
	for _, try := range tries {
		got = append(got, try.Name()+" is "+try.ID)
	}
	if want := "Try 1 is 9, Try 2 is 10, Try 3 is 13, Try 4 is 14"; strings.Join(got, ", ") != want || len(idle) != 2 {
		t.Errorf("got %q and %d idle, want %q and 2", got, len(idle), want)
	}
	if tries.Lead() != 1 || tries[2].Lacks() != "has not been fetched" || tries[3].Lacks() != "is still running" {
		t.Errorf("the lead is at %d; the later ones lack %q and %q", tries.Lead(), tries[2].Lacks(), tries[3].Lacks())
	}
}
