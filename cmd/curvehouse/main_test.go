package main

import (
	"os"
	"strings"
	"testing"
)

func TestWrongUsageExitsWith2AndTouchesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for line, want := range map[string]string{
		"bogus":                                 "unknown command",
		"runs --bogus":                          "unknown flag",
		"runs extra":                            "extra",
		"runs --state draft":                    "official, staged, unofficial, retracted",
		"runs --format xml":                     "text, json",
		"runs --repo InferenceX":                "OWNER/NAME",
		"runs --data " + w.data() + "/why?":     "question mark",
		"runs --data=":                          "cannot be empty",
		"runs --server 127.0.0.1:1":             "http://",
		"runs --noise-band 0":                   "percentage",
		"runs --log-level loud":                 "debug, info",
		"ingest":                                "at least 1 arg",
		"ingest latest":                         "is not a run",
		"stage 1 2":                             "accepts 1 arg",
		"publish 1 --merge-run main":            "is not a run",
		"retract 1":                             "needs --reason",
		"retract 1 --reason x --point 0":        "one point",
		"retract 1 2 --reason x --point 7":      "one run",
		"restore 1 --point 0":                   "one point",
		"review ":                               "is not a run",
		"review 1 --fail-on worse,slower":       "eval_failed",
		"review 1 --baseline yesterday":         "YYYY-MM-DD",
		"import":                                "at least 1 arg",
		"import x --as retracted":               "unofficial, staged, official",
		"import x --set b200":                   "FIELD=VALUE",
		"import x --date 01/02/2026":            "--date",
		"sync --since soon":                     "--since",
		"mirror dashboard":                      "https://",
		"export --run latest":                   "is not a run",
		"export --table runs":                   "points, evals",
		"export --from May":                     "--from",
		"export --out s3://bucket":              "object's name",
		"export --out s3://bucket/folder/":      "object's name",
		"sql":                                   "accepts 1 arg",
		"sql x --format xml":                    "text, csv, json",
		"sql x --server http://127.0.0.1:1":     "not offered on the network",
		"rebuild --server http://127.0.0.1:1":   "cannot go through --server",
		"prune":                                 "needs --before",
		"serve --sync -1m":                      "negative",
		"serve --anonymous-mib -1":              "negative",
		"serve --follow http://127.0.0.1:1":     "--archive",
		"serve --trusted-proxies load-balancer": "--trusted-proxies",
	} {
		got := w.run(strings.Split(line, " ")...)
		if got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) || !strings.Contains(got.stderr, "--help") {
			t.Errorf("want exit code 2 and %q on stderr alone: %v", want, got)
		}
	}
	absent(t, w.data())
	same(t, len(w.gh.Requests("")), 0)
}

func TestHelpAndVersionGoToStdout(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name := range strings.FieldsSeq("serve ingest sync import mirror stage unstage publish retract " +
		"restore use-artifacts use-source runs review export sql verify rebuild prune version") {
		contains(t, w.ok("--help"), "\n  "+name+" ")
		contains(t, w.ok(name, "--help"), "curvehouse "+name)
	}
	contains(t, w.ok("version"), "curvehouse ", "archive format ")
	absent(t, w.data())
}

func TestFlagsComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("CURVEHOUSE_FORMAT=json", "CURVEHOUSE_PUBLIC_URL=https://curves.example/")
	contains(t, w.ok("runs"), `"runs":[]`)
	contains(t, w.ok("runs", "--format", "text"), "RUN  STATE")
	contains(t, w.with("CURVEHOUSE_PRIVATE=perhaps").run("runs").expect(t, 2).stderr, "CURVEHOUSE_PRIVATE")

	w.gh.AddRun(sweep(1, 1))
	contains(t, w.with("GITHUB_TOKEN=", "GH_TOKEN="+w.gh.Token).ok("ingest", "1"), "\nhttps://curves.example/inference?unofficialRun=1\n")
}

func TestASlipInTheDataFolderIsNoticed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	contains(t, w.fails("verify"), "nothing to verify")
	contains(t, w.fails("rebuild"), "nothing to rebuild")
	absent(t, w.data())
	contains(t, w.run("runs").expect(t, 0).stderr, "Starting a new data folder")
	same(t, w.run("runs").stderr, "")

	must(t, os.RemoveAll(w.data()))
	must(t, os.WriteFile(w.data(), nil, 0o600))
	contains(t, w.fails("runs"), "not a directory")
}
