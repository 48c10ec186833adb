package mlir

import (
	"strconv"
	"strings"

	"github.com/plait-go/plait/tensor"
)

// Aliases could double a tuple at every line, so the tensors in one are bounded, and those in all together.
const maxTuple, maxTupled = 1 << 12, 1 << 20

var elementNames = map[tensor.DType]string{
	tensor.Bool: "i1", tensor.I8: "i8", tensor.I16: "i16", tensor.I32: "i32", tensor.I64: "i64",
	tensor.U8: "ui8", tensor.U16: "ui16", tensor.U32: "ui32", tensor.U64: "ui64",
	tensor.F16: "f16", tensor.BF16: "bf16", tensor.F32: "f32", tensor.F64: "f64",
	tensor.C64: "complex<f32>", tensor.C128: "complex<f64>",
}

// FormatType spells a type as tensor<2x3xf32>.
func FormatType(t tensor.Type) string {
	var dims strings.Builder
	for _, d := range t.Dims {
		dims.WriteString(strconv.Itoa(d) + "x")
	}
	return "tensor<" + dims.String() + elementNames[t.DType] + ">"
}

func tensorOf(t tensor.Type) Type { return Type{Tensors: []tensor.Type{t}} }

func (p *parser) typ() Type {
	at := p.position()
	switch {
	case p.accept("tensor<"):
		return tensorOf(p.tensorType(at))
	case p.accept("tuple<"):
		var tuple Type
		p.list(">", func() {
			element := p.typ()
			tuple.Tensors, tuple.Widths = append(tuple.Tensors, element.Tensors...), append(tuple.Widths, len(element.Tensors))
			if len(tuple.Tensors) > maxTuple {
				Fail(at, "the tuple holds more than %d tensors", maxTuple)
			}
			p.tupled += max(len(element.Tensors)-1, 0)
			if p.tupled > maxTupled {
				Fail(at, "tuples within tuples hold more than %d tensors in all", maxTupled)
			}
		})
		return tuple
	case p.acceptWord("!stablehlo.token"):
		return Type{}
	case p.peek() != '!' && !isLetter(p.peek()):
		p.expected("a type")
	}
	name := p.typeName()
	if aliased, ok := p.typeAliases[name]; ok {
		return aliased
	}
	if p.peek() == 0 {
		p.expected("the rest of a type")
	}
	p.module.Unsupported["the type "+name] = true
	return Type{}
}

// typeName reads a type that is no tensor, and returns its name without any parameters.
func (p *parser) typeName() string {
	name := ""
	if p.accept("!") {
		name = "!"
	}
	name += p.word()
	if p.accept("<") {
		if name == "complex" {
			name += "<" + p.word() + ">"
		}
		p.skipTo(">")
	}
	return name
}

func (p *parser) tensorType(at Position) (t tensor.Type) {
	static := true
	for isDigit(p.peek()) || p.peek() == '?' || p.peek() == '*' {
		if p.accept("?") || p.accept("*") {
			t.Dims, static = append(t.Dims, -1), false
		} else {
			t.Dims = append(t.Dims, p.count())
		}
		p.expect("x")
	}
	name := p.typeName()
	for dtype, spelling := range elementNames {
		if spelling == name {
			t.DType = dtype
		}
	}
	if name == "index" { // of the axes in a layout
		t.DType = tensor.I64
	}
	if p.accept(",") {
		p.attribute() // an encoding, such as the bounds of dynamic sizes
	}
	p.expect(">")
	if t.DType == 0 {
		p.module.Unsupported["the element type "+name] = true
	}
	if !static {
		p.module.Unsupported["dynamic shapes"] = true
	}
	if err := t.Check(); err != nil && static && t.DType != 0 {
		Fail(at, "%w", err)
	}
	return t
}

// resultTypes reads one type, or any number in parentheses, where each may have attributes.
func (p *parser) resultTypes() (types []Type) {
	if !p.accept("(") {
		return []Type{p.typ()}
	}
	p.list(")", func() {
		types = append(types, p.typ())
		if p.peek() == '{' {
			p.attribute()
		}
		p.skipLocation()
	})
	return types
}

// signature reads what follows an op's colon, and returns the types of its n results.
// Without an arrow those are the last of a list.
func (p *parser) signature(n int) []Type {
	types := p.resultTypes()
	for p.accept(",") {
		types = append(types, p.typ())
	}
	if p.accept("->") {
		return p.resultTypes()
	}
	return types[max(len(types)-n, 0):]
}
