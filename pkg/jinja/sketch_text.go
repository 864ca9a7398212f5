package jinja

import (
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
)

// Sketch is the text of a Branch, with one pass of each loop. What is computed
// within a line is Unknown, and what is computed as whole lines is left out.
type Sketch struct {
	Output
	Gaps []Gap
}

// Gap is where whole lines were left out.
type Gap struct {
	// Line is in the source, and Indent in the text.
	Line, Indent int
	// Elsewhere tells that the lines are a macro's, a block's or another file's.
	Elsewhere bool
}

// Sketch takes the first way of each choice that the branch leaves open. An "if"
// that has no "else" is left out, unless full.
func (b Branch) Sketch(full bool) *Sketch {
	s := sketcher{Branch: b, full: full, choices: map[string]bool{}}
	s.run(b.body)
	s.endLine()
	s.result.Text = s.text.String()
	return &s.result
}

type sketcher struct {
	Branch
	full    bool
	choices map[string]bool
	result  Sketch
	text    strings.Builder
	// line is the unfinished line, and from its line in the source; 0 while it is blank.
	line     string
	from     int
	unknowns int
	// gap is what line ends with, if that may yet turn out to be whole lines, and gapAt is where.
	gap   *Gap
	gapAt int
}

func (s *sketcher) run(body []syntax.Stmt) {
	for _, stmt := range body {
		switch stmt := stmt.(type) {
		case *syntax.Text:
			s.write(stmt.Text, stmt.Line())
		case *syntax.Print:
			s.print(stmt)
		case *syntax.If:
			if s.holds(stmt) {
				s.run(stmt.Then)
			} else {
				s.run(stmt.Else)
			}
		case *syntax.For:
			if s.forced[emptyLoop(stmt)] {
				s.run(stmt.Else)
			} else {
				s.run(stmt.Body)
			}
		case *syntax.With:
			s.run(stmt.Body)
		case *syntax.Block:
			s.run(stmt.Body)
		case *syntax.Include, *syntax.CallBlock:
			s.compute(stmt.Line(), true)
		case *syntax.Capture:
			if stmt.Target == nil {
				s.compute(stmt.Line(), true)
			}
		}
	}
}

func (s *sketcher) holds(choice *syntax.If) bool {
	condition, positive := s.spelt[choice].text, s.spelt[choice].positive
	holds, decided := s.forced[condition]
	if !decided {
		holds, decided = s.choices[condition]
	}
	if !decided {
		// The one pass of a loop is its first and its last.
		holds = condition == "first loop\n" || condition == "last loop\n" || positive == (s.full || len(choice.Else) > 0)
		s.choices[condition] = holds
	}
	return holds == positive
}

func (s *sketcher) print(stmt *syntax.Print) {
	e := stmt.Value
	if text, ok := e.(*syntax.Const); ok {
		if literal, ok := text.Value.(string); ok && !strings.Contains(literal, "\n") {
			s.write(literal, stmt.Line())
			return
		}
	}
	for filter, ok := e.(*syntax.Filter); ok; filter, ok = e.(*syntax.Filter) {
		e = filter.Of
	}
	elsewhere := false
	if call, ok := e.(*syntax.Call); ok {
		of, key := member(call.Func)
		_, ofSalt := saltFunction(call.Func)
		elsewhere = !ofSalt && (of == nil || !HasMethod(key))
	}
	s.compute(stmt.Line(), elsewhere)
}

func (s *sketcher) compute(line int, elsewhere bool) {
	// It starts its line, if only in the source, from which "{{-" has taken the line break.
	if s.gap == nil && s.from != line {
		s.gap, s.gapAt = &Gap{Line: line, Indent: len(s.line), Elsewhere: elsewhere}, len(s.line)
	}
	if s.from == 0 {
		s.from = line
	}
	s.unknowns++
	s.line += Unknown + strconv.Itoa(s.unknowns) + "x"
}

func (s *sketcher) write(text string, line int) {
	for piece := range strings.Lines(text) {
		content, ends := strings.CutSuffix(piece, "\n")
		if visible := strings.TrimSpace(content); visible != "" {
			if visible[0] != '#' {
				s.gap = nil
			}
			if s.from == 0 {
				s.from = line
			}
		}
		if s.line += content; ends {
			if s.from == 0 {
				s.from = line
			}
			s.endLine()
			line++
		}
	}
}

func (s *sketcher) endLine() {
	if s.gap != nil {
		s.line, s.result.Gaps = s.line[:s.gapAt], append(s.result.Gaps, *s.gap)
		if strings.TrimSpace(s.line) == "" {
			s.line = ""
		}
	}
	s.text.WriteString(s.line + "\n")
	s.result.lines = append(s.result.lines, origin{s.name, max(s.from, 1)})
	s.line, s.from, s.gap = "", 0, nil
}
