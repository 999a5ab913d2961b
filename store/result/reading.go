package result

import (
	"encoding/json"
	"fmt"
)

// Reading is how one imported file is read: what its importer said, and what its path and the logs beside it gave.
// It is settled at the import and archived, so a rebuild reads the file in the same way.
type Reading struct {
	// Rules is the version of the readers' rules.
	Rules int `json:"rules"`
	// Set fills the fields that rows lack.
	Set map[string]string `json:"set,omitempty"`
	// Columns gives the field that a table's column holds, or "" for one to leave out.
	Columns map[string]string `json:"columns,omitempty"`
	// Decimal is "point", "comma" or empty.
	Decimal string `json:"decimal,omitempty"`
	// Given holds what is known of single files, by their path inside this one. A bare file's is "".
	Given map[string]Given `json:"given,omitempty"`
}

// Given holds the fields of one file of results, by where they came from.
type Given struct {
	Typed  map[string]string `json:"typed,omitempty"`
	Named  map[string]string `json:"named,omitempty"`
	Logged map[string]string `json:"logged,omitempty"`
}

// Encode gives the text that Artifact.Reading holds.
func (r Reading) Encode() string {
	text, _ := json.Marshal(r) // strings always encode
	return string(text)
}

// ParseReading reads what Encode wrote. It gives the zero value for "".
func ParseReading(text string) (r Reading, err error) {
	if text == "" {
		return r, nil
	}
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return r, fmt.Errorf("the record of how it is read is damaged: %w", err)
	}
	return r, nil
}

// Giver is where a field's value came from.
type Giver string

// The givers, as a sentence names them.
const (
	GivenForFile Giver = "typed for this file"
	GivenByFile  Giver = "in the file"
	GivenByName  Giver = "in its name"
	GivenByLog   Giver = "in its launch log"
	GivenForAll  Giver = "given for all files"
	GivenAverage Giver = "measured average"
)

// FileReport says what was read from one imported file, or one member of a zip or sheet of a workbook.
type FileReport struct {
	// Upload is the imported file's name, and Path leads from that to the member.
	Upload, Path string
	// Format is empty if no reader knew the file. Trouble then says why.
	Format, Trouble string
	Rows            RowCounts
	// Fields has an entry for each of the main fields that a row had, and for "gpus".
	Fields map[string]Taken
	// Missing names the fields that its rejected rows lacked.
	Missing []string
	// OwnColumns are the headings of a table that name no field by themselves.
	OwnColumns []string
}

// Taken is the first few values that a field has in a file's rows.
type Taken struct {
	Values  []string
	HasMore bool
	From    []Giver
}
