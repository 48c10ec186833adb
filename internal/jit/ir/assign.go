package ir

import "math/bits"

// assignRegisters is a linear scan. It cannot run out, since spilling has made the values at every place fit.
func assignRegisters(f *Func, m Machine) {
	var free [classCount]uint32
	for class := Scalar; class < classCount; class++ {
		for _, r := range m.Registers(f, class) {
			free[class] |= 1 << r
		}
	}
	take := func(class Class) uint8 {
		if free[class] == 0 {
			panic("jit: spilling left too many values")
		}
		r := uint8(bits.TrailingZeros32(free[class]))
		free[class] &^= 1 << r
		return r
	}
	live := f.intervals()
	// The values that end at each position form a list.
	firstEnding, nextEnding := make([]Value, len(f.Insts)), make([]Value, len(f.Values))
	f.Temps = make([][2]uint8, len(f.Insts))
	for i := range f.Insts {
		in := &f.Insts[i]
		needs := m.Needs(in)
		for t, class := range needs.Temps {
			if class != 0 {
				f.Temps[i][t] = take(class)
			}
		}
		var heir Value // the operand that leaves its register to the result
		if v := in.Result; v > 0 && live[v].start == int32(i) {
			heir = f.reusable(in, needs, live)
			if heir > 0 {
				f.Values[v].Register = f.Values[heir].Register
			} else {
				f.Values[v].Register = take(f.Values[v].Class)
			}
			nextEnding[v], firstEnding[live[v].end] = firstEnding[live[v].end], v
		}
		for v := firstEnding[i]; v > 0; v = nextEnding[v] {
			if v != heir {
				free[f.Values[v].Class] |= 1 << f.Values[v].Register
			}
		}
		for t, class := range needs.Temps {
			free[class] |= 1 << f.Temps[i][t]
		}
	}
}

// reusable returns the first operand that ends where the result starts, and whose register it may take.
func (f *Func) reusable(in *Inst, needs Needs, live []interval) Value {
	for _, v := range &in.Args {
		if v > 0 && live[v].end == live[in.Result].start && f.Values[v].Class == f.Values[in.Result].Class && needs.Apart&in.places(v) == 0 {
			return v
		}
	}
	return 0
}
