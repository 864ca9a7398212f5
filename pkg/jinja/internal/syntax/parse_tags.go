package syntax

import (
	"slices"
	"strings"
)

// body reads statements up to one of the tags in ends, whose name it consumes and returns.
// With no ends it reads to the end of the file.
func (p *parser) body(opening token, ends ...string) (body []Stmt, end token) {
	defer p.restoreNesting(p.nesting)
	p.deeper()
	for {
		switch t := p.take(); {
		case t.kind == endOfFile:
			if len(ends) > 0 {
				fail(opening.line, "%q is never closed by %q", opening.text, ends[0])
			}
			return body, t
		case t.kind == plainText:
			body = append(body, &Text{Pos(t.line), t.text})
		case t.is("{{"):
			body = append(body, &Print{Pos(t.line), p.tuple(p.expression)})
			p.expect("}}")
		default:
			tag := p.peek()
			name := p.name()
			if slices.Contains(ends, name) {
				return body, tag
			}
			if strings.HasPrefix(name, "end") || name == "else" || name == "elif" {
				misplaced(tag, opening)
			}
			body = append(body, p.statement(tag))
			p.expect("%}")
		}
	}
}

func misplaced(tag, opening token) {
	if opening.text == "" {
		fail(tag.line, "unexpected tag %q: no block is open", tag.text)
	}
	fail(tag.line, "unexpected tag %q: %q of line %d is still open", tag.text, opening.text, opening.line)
}

// section ends the current tag and reads the body that follows it.
func (p *parser) section(opening token, ends ...string) ([]Stmt, token) {
	p.accept(":")
	p.expect("%}")
	return p.body(opening, ends...)
}

// enclosed reads a body that is rendered apart from any loop around it, so break cannot leave it.
func (p *parser) enclosed(opening token, end string) []Stmt {
	inLoop := p.inLoop
	p.inLoop = false
	body, _ := p.section(opening, end)
	p.inLoop = inLoop
	return body
}

// statement reads a tag from after its name up to its last "%}".
func (p *parser) statement(tag token) Stmt {
	pos := Pos(tag.line)
	switch tag.text {
	case "if":
		return p.ifTag(tag)
	case "for":
		return p.forTag(tag)
	case "break", "continue":
		return p.loopControl(tag)
	case "set":
		return p.setTag(tag)
	case "do":
		return &Do{pos, p.tuple(p.expression)}
	case "print":
		return &Print{pos, p.expression()}
	case "with":
		return p.withTag(tag)
	case "profile":
		p.expect("as")
		p.expression()
		return p.transparent(tag)
	case "autoescape":
		if !p.accept("false") && !p.accept("False") {
			fail(tag.line, `autoescaping is not supported; use the filter "escape"`)
		}
		return p.transparent(tag)
	case "filter":
		return &Capture{Pos: pos, Filter: p.filterChain(), Body: p.enclosed(tag, "endfilter")}
	case "macro":
		return p.macroBody(tag, &Macro{Pos: pos, Name: p.newName(), Params: p.parameters()})
	case "call":
		return p.callTag(tag)
	default:
		return p.fileStatement(tag)
	}
}

// transparent reads a block whose tag has no effect.
func (p *parser) transparent(tag token) Stmt {
	pos := Pos(tag.line)
	body, _ := p.section(tag, "end"+tag.text)
	return &If{Pos: pos, Cond: &Const{pos, true}, Then: body}
}

func (p *parser) ifTag(tag token) Stmt {
	defer p.restoreNesting(p.nesting)
	p.deeper()
	s := &If{Pos: p.here(), Cond: p.tuple(p.expression)}
	var end token
	s.Then, end = p.section(tag, "endif", "elif", "else")
	switch end.text {
	case "elif":
		s.Else = []Stmt{p.ifTag(tag)}
	case "else":
		s.Else, _ = p.section(tag, "endif")
	}
	return s
}

func (p *parser) forTag(tag token) Stmt {
	s := &For{Pos: Pos(tag.line), Target: p.target()}
	p.expect("in")
	s.Over = p.tuple(p.or)
	if p.accept("if") {
		s.Cond = p.expression()
	}
	s.Recursive = p.accept("recursive")
	inLoop := p.inLoop
	p.inLoop = true
	var end token
	s.Body, end = p.section(tag, "endfor", "else")
	p.inLoop = inLoop
	if end.text == "else" {
		s.Else, _ = p.section(tag, "endfor")
	}
	return s
}

func (p *parser) loopControl(tag token) Stmt {
	if !p.inLoop {
		fail(tag.line, "%q is outside a loop", tag.text)
	}
	if tag.text == "break" {
		return &Break{Pos(tag.line)}
	}
	return &Continue{Pos(tag.line)}
}

func (p *parser) setTag(tag token) Stmt {
	pos, target := Pos(tag.line), p.target()
	if namespace, ok := target.(*Name); ok && p.accept(".") {
		target = &Attr{pos, namespace, p.name()}
	}
	if p.accept("=") {
		return &Set{pos, target, p.tuple(p.expression)}
	}
	s := &Capture{Pos: pos, Target: target}
	if p.accept("|") {
		s.Filter = p.filterChain()
	} else if !p.at("%}") {
		p.unexpected(`"="`)
	}
	s.Body = p.enclosed(tag, "endset")
	return s
}

func (p *parser) filterChain() *Filter {
	defer p.restoreNesting(p.nesting)
	chain := p.filter(nil)
	for p.accept("|") {
		p.deeper()
		chain = p.filter(chain)
	}
	return chain
}

func (p *parser) withTag(tag token) Stmt {
	s := &With{Pos: Pos(tag.line)}
	for !p.at("%}") {
		if len(s.Sets) > 0 {
			p.expect(",")
		}
		target := p.target()
		p.expect("=")
		s.Sets = append(s.Sets, &Set{s.Pos, target, p.expression()})
	}
	s.Body, _ = p.section(tag, "endwith")
	return s
}

func (p *parser) parameters() []Param {
	var params []Param
	p.expect("(")
	p.commaList(")", func() {
		param := Param{Name: p.newName()}
		if p.accept("=") {
			param.Default = p.expression()
		}
		params = append(params, param)
	})
	return params
}

func (p *parser) macroBody(tag token, macro *Macro) *Macro {
	p.macros = append(p.macros, macro)
	macro.Body = p.enclosed(tag, "end"+tag.text)
	p.macros = p.macros[:len(p.macros)-1]
	for _, param := range macro.Params {
		macro.Varargs = macro.Varargs && param.Name != "varargs"
		macro.Kwargs = macro.Kwargs && param.Name != "kwargs"
		macro.Caller = macro.Caller && param.Name != "caller"
	}
	return macro
}

func (p *parser) callTag(tag token) Stmt {
	caller := &Macro{Pos: Pos(tag.line), Name: "caller"}
	if p.at("(") {
		caller.Params = p.parameters()
	}
	call, ok := p.expression().(*Call)
	if !ok {
		fail(tag.line, `"call" needs a macro and its arguments`)
	}
	return &CallBlock{caller.Pos, call, p.macroBody(tag, caller)}
}
