package document

import "github.com/lockbench/lockbench/report/internal/digest"

// Block is one of the types in this file, or an *Account. All its text is plain,
// and a renderer must escape it.
type Block interface {
	// Kind names the block's template on the page.
	Kind() string
}

// Paragraph is a few sentences.
type Paragraph struct {
	// Label, if set, is a word or two that stands out before the text: "Note".
	Label, Text string
}

// Facts are short paragraphs whose labels line up. An empty label continues the one before.
type Facts []Paragraph

// List is statements about several subjects.
type List []Item

// Item is a statement in which Text follows Subject, with a command that shows it.
type Item struct{ Subject, Text, Command string }

// Command is a line for a shell.
type Command string

// Legend explains the terms of a table, an entry for each.
type Legend []string

// Table is rows under a row of headings.
type Table struct {
	Rows [][]string
	// Keys is the number of columns, from the left, that say what a row is about.
	Keys int
}

// Standings is a table of each strategy's record and costs.
type Standings struct {
	Table
	// Records has an entry for each row after the headings.
	Records []digest.Standing
}

// Matrix is the verdict of each strategy in each situation.
type Matrix struct {
	*digest.Grid
	// Turned puts the situations down the side, where there is room for many.
	Turned bool
}

// Counterexample is a scenario that breaks a strategy.
type Counterexample struct {
	// Name is safe as the name of a file, and has no extension.
	Name, Strategy, YAML string
}

// Charts marks the place of the charts that sum the results up.
type Charts struct{}

// Kind implements Block.
func (Paragraph) Kind() string { return "paragraph" }

// Kind implements Block.
func (Facts) Kind() string { return "facts" }

// Kind implements Block.
func (List) Kind() string { return "list" }

// Kind implements Block.
func (Command) Kind() string { return "command" }

// Kind implements Block.
func (Legend) Kind() string { return "legend" }

// Kind implements Block.
func (Table) Kind() string { return "table" }

// Kind implements Block.
func (Standings) Kind() string { return "standings" }

// Kind implements Block.
func (Matrix) Kind() string { return "matrix" }

// Kind implements Block.
func (Counterexample) Kind() string { return "counterexample" }

// Kind implements Block.
func (Charts) Kind() string { return "charts" }

// Table is the matrix in words.
func (m Matrix) Table() Table {
	rows := [][]string{append([]string{"strategy"}, m.Situations...)}
	for _, strategy := range m.Strategies {
		row := []string{strategy}
		for _, situation := range m.Situations {
			row = append(row, digest.Summary(m.At(strategy, situation)))
		}
		rows = append(rows, row)
	}
	return Table{rows, 1}
}
