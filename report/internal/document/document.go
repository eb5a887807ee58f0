// Package document lays results out once, as sections of blocks. The terminal,
// Markdown and the web page each render that, and know nothing of commands.
package document

import (
	"fmt"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

// Document is all that a report says of results.
type Document struct {
	// Title names the command: "lockbench run".
	Title string
	// Headline is the finding, in a sentence with no full stop.
	Headline string
	// Evidence says what the finding rests on, also with no full stop.
	Evidence string
	// Status says whether the results pass, Summary what they come to, and Body how.
	// They are read in that order, but a terminal prints them in reverse, since
	// its last lines are the ones that stay in view.
	Status, Summary, Body []Section

	// Timelines get files of their own.
	Timelines []Timeline
	// Counterexamples are saved as scenario files.
	Counterexamples []Counterexample
}

// Timeline is a cell whose story is drawn.
type Timeline struct {
	*results.Cell
	// Suffix ends the file's name, where one strategy has several stories in a scenario.
	Suffix string
}

// New lays results out in the way that suits their command.
func New(r *results.Results) *Document {
	d := &Document{Title: strings.TrimSpace("lockbench " + r.Command), Evidence: digest.Evidence(r), Status: status(r)}
	for _, c := range digest.Cells(r) {
		if c.Finds() == nil {
			d.Timelines = append(d.Timelines, Timeline{Cell: c})
		}
	}
	switch r.Command {
	case "replay":
		d.replay(r)
	case "check":
		d.check(r)
	case "search":
		d.search(r)
	case "sweep":
		d.sweep(r)
	case "bench":
		d.bench(r)
	default:
		d.run(r)
	}
	if r.Interrupted {
		d.Headline += " (interrupted)"
	}
	return d
}

// Medium is a set of the places where a document is read.
type Medium int

// The media.
const (
	Terminal Medium = 1 << iota
	Markdown
	Page
)

// Section is a few blocks, under a title if it has one.
type Section struct {
	Title  string
	Blocks []Block
	// Only limits the section to some media. Zero means all of them.
	Only Medium
	// Tone is set on the sections of a Status.
	Tone Tone
}

// Tone says how a CI job would end.
type Tone string

// The tones.
const (
	Passed   Tone = "passed"
	Failed   Tone = "failed"
	NoAnswer Tone = "no-answer"
)

// For joins lists of sections, and keeps those that a medium shows.
func For(medium Medium, lists ...[]Section) []Section {
	var shown []Section
	for _, list := range lists {
		for _, s := range list {
			if len(s.Blocks) > 0 && (s.Only == 0 || s.Only&medium != 0) {
				shown = append(shown, s)
			}
		}
	}
	return shown
}

func section(title string, blocks ...Block) Section { return Section{Title: title, Blocks: blocks} }

func only(media Medium, blocks ...Block) Section { return Section{Only: media, Blocks: blocks} }

// in limits a copy of the section to some media.
func (s Section) in(media Medium) Section {
	s.Only = media
	return s
}

// maxExplained bounds the cells that one part of a document goes into.
const maxExplained = 8

// firstFew cuts a list of paragraphs short, and says so.
func firstFew(blocks []Block) []Block {
	if more := len(blocks) - maxExplained; more > 0 {
		return append(blocks[:maxExplained], say("%s more are in the results.", words.Number(more)))
	}
	return blocks
}

func say(format string, args ...any) Paragraph { return Paragraph{Text: fmt.Sprintf(format, args...)} }
