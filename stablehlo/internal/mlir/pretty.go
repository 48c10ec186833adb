package mlir

import (
	"cmp"
	"strings"
)

// genericNames gives the attribute that a keyword of the pretty form stands for, where the two differ.
var genericNames = map[string]string{
	"broadcast sizes": "broadcast_sizes", "broadcast_in_dim dims": "broadcast_dimensions",
	"dynamic_broadcast_in_dim dims": "broadcast_dimensions", "transpose dims": "permutation", "reverse dims": "dimensions",
	"concatenate dim": "dimension", "get_dimension_size dim": "dimension",
	"iota dim": "iota_dimension", "dynamic_iota dim": "iota_dimension", "dynamic_slice sizes": "slice_sizes",
	"pad low": "edge_padding_low", "pad high": "edge_padding_high", "pad interior": "interior_padding",
	"fft type": "fft_type", "fft length": "fft_length", "rng_bit_generator algorithm": "rng_algorithm",
	"convolution dim_numbers": "dimension_numbers", "window stride": "window_strides", "window pad": "padding",
	"window lhs_dilate": "lhs_dilation", "window rhs_dilate": "rhs_dilation", "window reverse": "window_reversal",
}

// pretty reads what follows an op's bare name, and returns the types of its n results.
func (p *parser) pretty(op *Op, n int) []Type {
	switch {
	case op.Name == "stablehlo.constant" || op.Name == "chlo.constant":
		if p.peek() == '{' {
			p.attributes(op)
		}
		value := p.attribute()
		op.Attributes["value"] = value
		if value.Dense == nil {
			return []Type{{}}
		}
		return []Type{tensorOf(value.Dense.Type)}
	case op.Name == "stablehlo.while":
		return p.while(op)
	case op.Name == "stablehlo.reduce":
		return p.reduce(op, n)
	case isReturn(op.Name) && p.peek() != '%':
		return nil
	}
	p.items(op, ":")
	return p.signature(n)
}

// items reads the operands and attributes that most ops are written as, in any order.
func (p *parser) items(op *Op, closer string) {
	defer p.nest()()
	for !p.accept(closer) {
		switch c := p.peek(); {
		case p.accept(","):
		case c == '%':
			op.Operands = append(op.Operands, p.operand())
		case p.accept("("):
			p.items(op, ")")
		case p.accept("@"):
			op.Attributes["callee"] = Attribute{Text: p.word()}
			op.Attributes["call_target_name"] = op.Attributes["callee"]
		case c == '{':
			p.attributes(op)
		case c == '"':
			op.Attributes["name"] = p.attribute()
		case c == '<': // a sharding
			p.attribute()
		case p.accept("["):
			p.subscript(op)
		case isLetter(c):
			p.keyword(op)
		default:
			p.expected("an operand, an attribute or " + `"` + closer + `"`)
		}
	}
}

func (p *parser) keyword(op *Op) {
	word := p.word()
	if !p.accept("=") {
		name := word
		if op.Name == "stablehlo.compare" {
			name = "comparison_direction"
			if _, ok := op.Attributes[name]; ok {
				name = "compare_type"
			}
		}
		op.Attributes[name] = Attribute{Text: word}
		return
	}
	switch value := p.attribute(); {
	case word == "window":
		for name, field := range value.Fields {
			op.Attributes[cmp.Or(genericNames["window "+name], name)] = field
		}
	case word == "format": // as in e5m10
		exponent, mantissa, _ := strings.Cut(strings.TrimPrefix(value.Text, "e"), "m")
		op.Attributes["exponent_bits"], op.Attributes["mantissa_bits"] = Attribute{Text: exponent}, Attribute{Text: mantissa}
	case (word == "batching_dims" || word == "contracting_dims") && len(value.List) == 2:
		kind := strings.TrimSuffix(word, "dims") + "dimensions"
		op.Attributes["lhs_"+kind], op.Attributes["rhs_"+kind] = value.List[0], value.List[1]
	default:
		op.Attributes[cmp.Or(genericNames[strings.TrimPrefix(op.Name, "stablehlo.")+" "+word], word)] = value
	}
}

// subscript reads the index of a tuple's element, or the start:limit:stride of each axis of a slice.
func (p *parser) subscript(op *Op) {
	if op.Name != "stablehlo.slice" {
		op.Attributes["index"] = Attribute{Text: p.number()}
		p.expect("]")
		return
	}
	var starts, limits, strides Attribute
	p.list("]", func() {
		starts.List = append(starts.List, Attribute{Text: p.number()})
		p.expect(":")
		limits.List = append(limits.List, Attribute{Text: p.number()})
		stride := "1"
		if p.accept(":") {
			stride = p.number()
		}
		strides.List = append(strides.List, Attribute{Text: stride})
	})
	op.Attributes["start_indices"], op.Attributes["limit_indices"], op.Attributes["strides"] = starts, limits, strides
}

func (p *parser) while(op *Op) (types []Type) {
	var state []argument
	p.expect("(")
	p.list(")", func() {
		state = append(state, argument{at: p.position(), name: p.valueName()})
		p.expect("=")
		op.Operands = append(op.Operands, p.operand())
		state[len(state)-1].typ = op.Operands[len(state)-1].Type
	})
	if p.accept(":") {
		types = p.signature(len(state))
	}
	if p.acceptWord("attributes") {
		p.attributes(op)
	}
	for _, keyword := range []string{"cond", "do"} {
		p.expect(keyword)
		op.Regions = append(op.Regions, p.region(state))
	}
	return types
}

func (p *parser) reduce(op *Op, n int) []Type {
	var initial []*Value
	for more := true; more; more = p.accept(",") {
		p.expect("(")
		op.Operands = append(op.Operands, p.operand())
		p.expect("init")
		p.expect(":")
		initial = append(initial, p.operand())
		p.expect(")")
	}
	op.Operands = append(op.Operands, initial...)
	if p.acceptWord("applies") {
		scalar := initial[0].Type
		step := &Op{Position: p.position(), Name: p.word(), Operands: []*Value{{scalar}, {scalar}}, Results: []*Value{{scalar}}}
		op.Regions = []*Region{{Arguments: step.Operands, Ops: []*Op{step}, Return: &Op{Position: step.Position, Operands: step.Results}}}
	}
	p.expect("across")
	p.items(op, ":")
	types := p.signature(n)
	if op.Regions == nil {
		// The arguments are written in pairs, and the block takes all the totals before all the elements.
		var totals, elements []argument
		for p.expect("reducer"); p.peek() == '('; {
			at, pair := p.position(), p.arguments()
			if len(pair) != 2 {
				Fail(at, "a reducer takes its arguments in pairs")
			}
			totals, elements = append(totals, pair[0]), append(elements, pair[1])
		}
		op.Regions = []*Region{p.region(append(totals, elements...))}
	}
	return types
}
