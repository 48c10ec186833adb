package ir

// placeConstants reads each constant or argument anew before every innermost loop, and in every other straight run,
// that uses it. So none holds a register through code that has no use for it.
func placeConstants(f *Func, _ Machine) {
	type constant struct {
		def   *Inst
		local Value
		run   int // in which local holds it
	}
	constants := make([]constant, len(f.Values))
	placed, run := make([]Inst, 0, len(f.Insts)+len(f.Insts)/2), 1
	provide := func(in *Inst) {
		for i, v := range &in.Args {
			if v <= 0 || int(v) >= len(constants) || constants[v].def == nil {
				continue
			}
			c := &constants[v]
			if c.run != run {
				c.local, c.run = f.NewValue(f.Values[v].Class), run
				placed = append(placed, *c.def)
				placed[len(placed)-1].Result = c.local
			}
			in.Args[i] = c.local
		}
	}
	for i := range f.Insts {
		in := &f.Insts[i]
		if in.IsConstant() {
			constants[in.Result].def = in
			continue
		}
		if in.Op == OpLoop {
			run++
			eachUnconditional(innermostBody(f.Insts[i+1:]), provide)
		}
		provide(in)
		placed = append(placed, *in)
		if in.Op.IsControl() {
			run++
		}
	}
	f.Insts = placed
}

// innermostBody returns the instructions up to the end of the loop that they begin, or nil if it holds another.
func innermostBody(insts []Inst) []Inst {
	for i := range insts {
		if insts[i].Op == OpLoop {
			break
		}
		if insts[i].Op == OpRepeatIf {
			return insts[:i+1]
		}
	}
	return nil
}

func eachUnconditional(insts []Inst, visit func(*Inst)) {
	depth := 0
	for i := range insts {
		if depth == 0 {
			visit(&insts[i])
		}
		switch insts[i].Op {
		case OpIf:
			depth++
		case OpEndIf:
			depth--
		}
	}
}
