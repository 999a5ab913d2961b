package catalog

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnErrorGivesItsLine(t *testing.T) {
	// A bar stands for a line break, and the fault is on the line that starts with >.
	for file, says := range map[string]string{
		`>`:                       "ends before",
		`{|"hardware": [|>{}||`:   "ends before",
		`{|"tiers": [],|>}`:       "invalid character '}'",
		`{|>"tiers": "a|b"}`:      "in string",
		`{}||>{|}`:                "after the closing brace",
		`||>[|]`:                  "array where an object belongs",
		`||{|>"hardware": {|}|}`:  "hardware: found a JSON object where a list belongs",
		`{|"tiers": [],|>"a": 1}`: `unknown field "a"`,

		`{"thresholds": {|"a": 0.5,|>"b": "high"|}}`:                                       "string where a number belongs",
		`{"hardware": [|{"key": "a", "kw": 1},|{"key": "b",|>"kw": "1"|}]}`:                "hardware entry 2: kw: found a JSON string",
		`|{"Hardware": [|{"key": "a"},|>7|]}`:                                              "hardware entry 2: found a JSON number",
		`{"hardware": [|{"key": "a", "label": "watts"},|{"key": "b",|>"watts": 1|}]}`:      `hardware entry 2: unknown field "watts"`,
		`{"models": [|{"key": "a"},|>{|"display": "B"}]}`:                                  `models entry 2 needs a lower-case "key"`,
		`{"models": [|{"display": "B",|>"key": "B"}]}`:                                     "lower-case",
		`{"hardware": [|{"key": "a", "kw": 1},|{"key": "a",|>"kw": -1},|{"key": "a"}]}`:    "negative",
		`{"hardware": [{"key": "a",|"color": "#000000",|>"dark_color": "red"}]}`:           "#rrggbb",
		`{"hardware": [{"key": "b200", "prices": {|"costh": 1,|>"free": 1}}]}`:             "price free",
		`{"hardware": [{"key": "a", "aliases": [|"x8",|>"X9"]}]}`:                          "X9",
		`{"models": [|{"key": "a", "aliases": [|>"gptoss"]}]}`:                             "belongs to",
		`{"thresholds": {|"a": 1,|>"gsm8k.*": 91}}`:                                        "from 0 to 1",
		`{"thresholds": {"a": 1},|"models": [{"key": "dsr1", "thresholds": {|>"a": -1}}]}`: "from 0 to 1",

		`{|"signoff": {"off": [|"evals",|>"image"]}}`:                                      `signoff: off: "image"`,
		`{|"signoff": {|>"off": "evals"}}`:                                                 "signoff: off: found a JSON string",
		`{|"signoff": {"as_of": {|>"image": ""}}}`:                                         `signoff: unknown field "image"`,
		`{|"signoff": {"as_of": {|>"images": "today"}}}`:                                   "YYYY-MM-DD",
		`{|"signoff": {"images": [|{"key": "a",|>"prefixes": "b"}]}}`:                      "signoff: images entry 1: prefixes",
		`{"signoff": {"deprecations": [|{"key": "a", "models": [|"b",|>"C"]}]}}`:           "lower-case",
		`{"signoff": {"acceptance": [|>{"key": "a",|"model": "m"}]}}`:                      "acceptance a needs",
		`{"signoff": {"off": ["a"],|"deprecations": [{"key": "a",|>"scenario": "long"}]}}`: "deprecation a",
	} {
		before, _, _ := strings.Cut(file, ">")
		want := fmt.Sprintf("catalog: line %d: ", 1+strings.Count(before, "|"))
		for _, start := range []string{"", "\ufeff"} {
			_, err := Default().Extend([]byte(start + strings.NewReplacer("|", "\r\n", ">", "").Replace(file)))
			faults := strings.Split(fmt.Sprint(err), "\n")
			if last := faults[len(faults)-1]; !strings.HasPrefix(last, want) || !strings.Contains(last, says) {
				t.Errorf("%s\ngot %v\nwant %s… %s", file, err, want, says)
			}
		}
	}
}

func TestAnAliasTakenFromALaterEntryIsFoundInTheFile(t *testing.T) {
	base, err := Parse([]byte(`{"models": [{"key": "first"}, {"key": "second", "aliases": ["b"]}]}`))
	if err == nil {
		_, err = base.Extend([]byte("{\"models\": [\n{\"key\": \"first\",\n\"aliases\": [\"b\"]}]}"))
	}
	if !strings.HasPrefix(fmt.Sprint(err), "catalog: line 3: ") {
		t.Errorf("got %v", err)
	}
}
