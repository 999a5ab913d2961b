package views

// Import is the page that takes files.
type Import struct {
	Fields []Field
	// Ticket names the files of a preview, so that they need not be sent again.
	Ticket string
	Files  string
	// Ready says that the preview succeeded and may be kept.
	Ready    bool
	Sections []Section
	// Needed names those of Fields that must be filled in.
	Needed []string
	// Suggestions are offered in the fields whose names end in the key.
	Suggestions map[string][]Option
	// Table says what was read from each file, and TableNote what it leaves out.
	Table     []ImportedFile
	TableNote string
	// Columns has a choice of field for each of a table's own columns. ColumnsOpen says that one must be made.
	Columns     []Field
	ColumnsOpen bool
	// Links lead on from files that were kept.
	Links []Link
}

// ImportedFile is one row of the import page's table.
type ImportedFile struct {
	Name, About string
	Tone        Tone
	// Upload is the chosen file that it is, or is in.
	Upload string
	// Values is empty for a file that no reader knew.
	Values []ImportedValue
}

// ImportedValue is what a file has for one field. Its Placeholder is what was read, and its Value what was typed over that.
type ImportedValue struct {
	Field
	// Spoken names the control for a screen reader.
	Spoken, From string
	Needed       bool
	// Fixed says that it cannot be typed over.
	Fixed bool
}
