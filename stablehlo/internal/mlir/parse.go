package mlir

import (
	"maps"
	"strings"
)

type parser struct {
	scanner
	module           *Module
	attributeAliases map[string]Attribute
	typeAliases      map[string]Type
	tupled           int // tensors of tuples that were copied into others
	scopes           []map[string][]*Value
}

// Parse reads a module, or functions without one around them. Its error is an [*Error].
func Parse(text string) (*Module, error) {
	p := &parser{
		scanner: newScanner(text), attributeAliases: map[string]Attribute{}, typeAliases: map[string]Type{},
		module: &Module{Attributes: map[string]Attribute{}, Functions: map[string]*Region{}, Unsupported: map[string]bool{}},
	}
	return p.module, Catch(func() {
		for p.peek(); p.at < len(text); p.peek() {
			p.declaration()
		}
	})
}

// declaration reads something that stands outside all functions.
func (p *parser) declaration() {
	defer p.nest()()
	at := p.position()
	switch {
	case p.accept("#"):
		name := p.word()
		p.expect("=")
		p.attributeAliases[name] = p.attribute()
	case p.accept("!"):
		name := p.word()
		p.expect("=")
		p.typeAliases["!"+name] = p.typ()
	case p.accept("{-#"): // resources
		p.skipTo("}")
	case p.acceptWord("module") || p.acceptWord("builtin.module"):
		if p.accept("@") {
			p.word()
		}
		if p.acceptWord("attributes") {
			maps.Copy(p.module.Attributes, p.attribute().Fields)
		}
		p.declarations()
	case p.accept(`"builtin.module"`):
		p.genericModule()
	case p.acceptWord("func.func"):
		p.function(at)
	case p.accept(`"func.func"`):
		op := &Op{Attributes: map[string]Attribute{}}
		p.generic(op)
		if len(op.Regions) != 1 {
			Fail(at, "a function needs one body")
		}
		p.define(at, op.Attributes["sym_name"].Text, op.Regions[0])
	case p.acceptWord("sdy.mesh"):
		p.expect("@")
		p.word()
		p.expect("=")
		p.attribute()
		if p.peek() == '{' {
			p.attribute()
		}
	case p.accept(`"sdy.mesh"`):
		p.generic(&Op{Attributes: map[string]Attribute{}})
	default:
		p.expected("a module or a function")
	}
	p.skipLocation()
}

func (p *parser) declarations() {
	for p.expect("{"); !p.accept("}"); {
		p.declaration()
	}
}

func (p *parser) genericModule() {
	p.expect("(")
	p.expect(")")
	if p.accept("<") {
		p.skipTo(">")
	}
	p.expect("(")
	p.declarations()
	p.expect(")")
	if p.peek() == '{' {
		maps.Copy(p.module.Attributes, p.attribute().Fields)
	}
	p.expect(":")
	p.signature(0)
}

func (p *parser) function(at Position) {
	if p.peek() != '@' {
		p.word() // its visibility
	}
	p.expect("@")
	name, arguments := p.word(), p.arguments()
	if p.accept("->") {
		p.resultTypes()
	}
	if p.acceptWord("attributes") {
		p.attribute()
	}
	p.define(at, name, p.region(arguments))
}

func (p *parser) define(at Position, name string, body *Region) {
	if p.module.Functions[name] != nil {
		Fail(at, "the function %q is defined twice", name)
	}
	p.module.Functions[name] = body
}

type argument struct {
	at   Position
	name string
	typ  Type
}

func (p *parser) arguments() (arguments []argument) {
	p.expect("(")
	p.list(")", func() {
		a := argument{at: p.position(), name: p.valueName()}
		p.expect(":")
		a.typ = p.typ()
		if p.peek() == '{' {
			p.attribute()
		}
		p.skipLocation()
		arguments = append(arguments, a)
	})
	return arguments
}

// region reads a block whose arguments have been read before it, or stand in its label.
func (p *parser) region(arguments []argument) *Region {
	defer p.nest()()
	p.expect("{")
	if p.accept("^") {
		p.word()
		if p.peek() == '(' {
			arguments = p.arguments()
		}
		p.expect(":")
	}
	p.scopes = append(p.scopes, map[string][]*Value{})
	r := &Region{}
	for _, a := range arguments {
		r.Arguments = append(r.Arguments, p.bind(a.at, a.name, []Type{a.typ})...)
	}
	checkWidth(p.position(), r.Arguments)
	for r.Return == nil {
		if p.peek() == '}' {
			p.expected("a return")
		}
		if op := p.op(); isReturn(op.Name) {
			r.Return = op
		} else {
			r.Ops = append(r.Ops, op)
		}
	}
	p.expect("}")
	p.scopes = p.scopes[:len(p.scopes)-1]
	return r
}

func isReturn(name string) bool { return strings.HasSuffix(name, ".return") }

func (p *parser) valueName() string {
	p.expect("%")
	name := p.span(func(c byte) bool { return inWord(c) || c == '-' })
	if name == "" {
		p.expected("the name of a value")
	}
	return name
}

func (p *parser) bind(at Position, name string, types []Type) (values []*Value) {
	scope := p.scopes[len(p.scopes)-1]
	if scope[name] != nil {
		Fail(at, "%%%s is defined twice", name)
	}
	for _, t := range types {
		values = append(values, &Value{t})
	}
	scope[name] = values
	return values
}

func (p *parser) operand() *Value {
	at, name, index := p.position(), p.valueName(), 0
	if strings.HasPrefix(p.text[p.at:], "#") {
		p.at++
		index = p.count()
	}
	for i := len(p.scopes) - 1; i >= 0; i-- {
		if values := p.scopes[i][name]; index < len(values) {
			return values[index]
		} else if values != nil {
			Fail(at, "%%%s has no result %d", name, index)
		}
	}
	Fail(at, "%%%s is not defined", name)
	return nil
}

func (p *parser) op() *Op {
	op := &Op{Position: p.position(), Attributes: map[string]Attribute{}}
	type group struct {
		name string
		size int
	}
	var groups []group
	results := 0
	if p.peek() == '%' {
		p.list("=", func() {
			g := group{p.valueName(), 1}
			if p.accept(":") {
				g.size = min(p.count(), len(p.text)) // each needs a type, and the sum must not overflow
			}
			groups, results = append(groups, g), results+g.size
		})
	}
	quoted := p.peek() == '"'
	op.Name = p.word()
	if !strings.Contains(op.Name, ".") {
		op.Name = "func." + op.Name
	}
	var types []Type
	if quoted {
		types = p.generic(op)
	} else {
		types = p.pretty(op, results)
	}
	p.skipLocation()
	if len(groups) == 0 { // results need no names
		groups = []group{{"", len(types)}}
		delete(p.scopes[len(p.scopes)-1], "")
	} else if len(types) != results {
		Fail(op.Position, "%d results are named, and %d have a type", results, len(types))
	}
	for _, g := range groups {
		op.Results, types = append(op.Results, p.bind(op.Position, g.name, types[:g.size])...), types[g.size:]
	}
	checkWidth(op.Position, op.Operands)
	checkWidth(op.Position, op.Results)
	return op
}

func checkWidth(at Position, values []*Value) {
	const maxWidth = 1 << 16
	if Count(values) > maxWidth {
		Fail(at, "more than %d tensors are passed at once", maxWidth)
	}
}

// generic reads what follows an op's quoted name, and returns the types of its results.
func (p *parser) generic(op *Op) []Type {
	p.expect("(")
	p.list(")", func() { op.Operands = append(op.Operands, p.operand()) })
	if p.accept("<") {
		p.attributes(op)
		p.expect(">")
	}
	if p.accept("(") {
		p.list(")", func() { op.Regions = append(op.Regions, p.region(nil)) })
	}
	if p.peek() == '{' {
		p.attributes(op)
	}
	p.expect(":")
	return p.signature(0)
}

func (p *parser) attributes(op *Op) {
	p.expect("{")
	for name, value := range p.fields("}").Fields {
		op.Attributes[name] = value
		if strings.HasSuffix(name, "dimension_numbers") {
			maps.Copy(op.Attributes, value.Fields)
		}
	}
}
