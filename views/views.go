// Package views draws pages. It takes typed structs whose text is already
// worded and whose links are already built, and knows nothing of where they
// came from. Everything that it writes is escaped.
package views

// Frame is what every page has around its content.
type Frame struct {
	Title string
	// URL is the tidy form of the page's own address.
	URL string
	// Version names the data that the page was made from, and is empty if it shows none.
	Version string
	Nav     []Link
	// Assets is the path that static files are served under.
	Assets string
	// Demo labels every number as generated; DemoLinks lead to its stories.
	Demo      bool
	DemoLinks []Link
	SignedIn  bool
	CanSignIn bool
	// Refresh, when not 0, is the seconds after which the page may have changed.
	Refresh int
	// Busy says that the page is only waiting, so it must refresh even without JavaScript.
	Busy bool
	// Credit names where the page's data comes from.
	Credit string
	Alerts []Alert
	// Image is the whole address of the page's chart, and Description its finding, for previews of its link.
	Image, Description string
	// Back leads to the view that the page was opened from, if its Href is set.
	Back Link
	// Table is the ID of the page's main table.
	Table string
}

// Link is a labelled address.
type Link struct {
	Text, Href string
	Current    bool
}

// Tone colours a word by what it means. The word always says it too.
type Tone string

// The tones.
const (
	Plain Tone = ""
	Good  Tone = "good"
	Bad   Tone = "bad"
	Warn  Tone = "warn"
	Info  Tone = "info"
	Quiet Tone = "quiet"
)

// Alert is a line above a page's content.
type Alert struct {
	Tone Tone
	// Badge is a word in front, such as a verdict or a state.
	Badge string
	Text  string
	Links []Link
}

// Fact is one line of a definition list.
type Fact struct {
	Name, Value, Href string
}

// Section is a titled part of a page. It shows whichever of its parts are set.
type Section struct {
	ID, Title string
	Text      string
	Links     []Link
	Facts     []Fact
	Figures   []*Figure
	Table     *Table
	// Code is preformatted text.
	Code string
	// Folded sections show only their title and text until they are opened.
	Folded   bool
	Badge    string
	Tone     Tone
	Sections []Section

	Form *Form
	// Answer is the section's finding in a sentence, and Notes say how to read it.
	Answer string
	Notes  []string
	// Items are a plain list.
	Items []string
	// Key names the colours of the bars in the table or the timeline.
	Key []BarPart
	// Panels and Timeline follow their document's Clock. Timeline is the address of its requests as JSON.
	Panels   []Panel
	Timeline string
	// Copyable gives the code a button.
	Copyable bool
}

// Explorer is a page of controls, one main chart and what belongs to it.
type Explorer struct {
	Heading string
	Form    Form
	// Runs are the verdicts of the runs that the link names.
	Runs []Alert
	// Answer is the page's finding in a sentence, and Grounds what it rests on. Onward are the questions next to it.
	Answer, Grounds string
	Onward          []Link
	// Figure is nil on a page that is a table, or that has nothing to show.
	Figure *Figure
	Empty  *Empty
	// Notes say what is hidden, and how to read the rest.
	Notes []string
	// LegendNote counts what is off in the legend; the script keeps it true.
	LegendNote string
	Exports    Exports
	Sections   []Section
}

// Exports are the other forms of a page.
type Exports struct{ Share, CSV, JSON string }

// Empty says why there is nothing to show, and what to do.
type Empty struct {
	Title, Text string
	Commands    []string
	Links       []Link
}

// Document is a page that is read from top to bottom.
type Document struct {
	Heading string
	Badges  []Cell
	// Lead is the page's one sentence, and Then what follows it in smaller type.
	Lead     string
	Then     string
	LeadTone Tone
	Byline   string
	Links    []Link
	Warnings []Alert
	Form     *Form
	Actions  []Action
	// Contents lists the sections as links.
	Contents bool
	Sections []Section
	Samples  []Sample
	Log      []LogLine
	Empty    *Empty
	Pager    []Link
	// Progress is work under way that the page does not wait for.
	Progress *Progress
	// Clock is set on a page of evidence.
	Clock *Clock
}

// Action is a button that changes a run, for those who are signed in.
type Action struct {
	Label, URL string
	// NeedsReason makes the reason a required field.
	NeedsReason bool
	// Force offers to go past warnings.
	Force   bool
	PointID string
	// Attempt is the one that the page shows, and so the only one to act on.
	Attempt string
	// Note says what pressing it does.
	Note string
	// NeedsDate asks for a day.
	NeedsDate bool
}

// Sample is one document of an eval.
type Sample struct {
	ID, Href                          string
	Verdict                           Cell
	Prompt, Target, Answer, RawAnswer string
	Open                              bool
}

// LogLine is a numbered line of a log. Number 0 marks lines that are left out.
type LogLine struct {
	Number int
	Text   string
	Marked bool
}

// Progress is a fetch under way.
type Progress struct {
	Message     string
	Done, Total int
}

// Table is rows under a header.
type Table struct {
	// ID is set on a page's main table.
	ID      string
	Caption string
	Columns []Column
	Rows    []Row
	// Stacked lets each row wrap on a phone, for a table whose cells make sense without their headings.
	Stacked bool
}

// Column is a table's heading.
type Column struct {
	Label   string
	Numeric bool
	// SortHref sorts by the column. Sorted is "ascending" or "descending" when it does already.
	SortHref, Sorted string
}

// Row is one row of a table.
type Row struct {
	// Item ties the row to a legend entry, which hides and shows it.
	Item   string
	Hidden bool
	Cells  []Cell
	// Current marks the row that the page is about.
	Current bool
}

// Cell is one value, with an optional second line.
type Cell struct {
	Text, Sub, Href string
	Tone            Tone
	// Badge draws the text as a pill.
	Badge bool
	// Wrap lets long text break.
	Wrap bool
	// Bar is drawn in place of the text, which then only names it.
	Bar *Bar
}

// Bar is a stacked bar in a table.
type Bar struct{ Parts []BarPart }

// BarPart is one colour of a bar. Share is of the whole width.
type BarPart struct {
	Kind  PartKind
	Label string
	Share float64
}

// PartKind is what a stretch of a request's time went to. The stylesheet has a colour for each.
type PartKind string

// The kinds of part.
const (
	Queued     PartKind = "queued"
	Prefill    PartKind = "prefill"
	Waiting    PartKind = "waiting"
	Generating PartKind = "generating"
	SubAgent   PartKind = "sub-agent"
	Failed     PartKind = "failed"
)

// Form is a page's controls. It submits with GET, so its state is the URL.
type Form struct {
	Action string
	Fields []Field
	Hidden []Field
	// ID is needed only where a page has several forms.
	ID string
	// InForce names the choices that no field shows at a glance. Each link clears its own.
	InForce []Link
	// Summary stands for the fields where a small screen folds them away. A form without one is never folded.
	Summary string
}

// FieldKind is the sort of a control.
type FieldKind string

// The kinds of control.
const (
	Select FieldKind = "select"
	Checks FieldKind = "checks"
	Toggle FieldKind = "toggle"
	// Menu folds other fields away under its label.
	Menu FieldKind = "menu"
	// Group sets small fields side by side under one label.
	Group  FieldKind = "group"
	Text   FieldKind = "text"
	Number FieldKind = "number"
	Date   FieldKind = "date"
	Search FieldKind = "search"
)

// Field is one control.
type Field struct {
	Kind               FieldKind
	Name, Label, Value string
	// ID is needed only where two fields have one name.
	ID          string
	Placeholder string
	Options     []Option
	// On is a Toggle's state.
	On     bool
	Fields []Field
	// Count is how many of a Menu's choices are in force.
	Count int
	// Resets names the parameters that a change of this one makes stale.
	Resets string
}

// Option is one choice of a Select or of Checks.
type Option struct {
	Value, Label, Group string
	Selected            bool
	// Resets names the parameters that choosing it makes stale, beyond those of its field.
	Resets string
}
