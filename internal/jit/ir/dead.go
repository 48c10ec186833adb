package ir

// DropDead drops the instructions on which no effect depends.
func DropDead(f *Func, _ Machine) {
	live := make([]bool, len(f.Values))
	// A loop may set a variable after the only place that reads it, so each variable found calls for another round.
	for again := true; again; {
		again = false
		for i := len(f.Insts) - 1; i >= 0; i-- {
			in := &f.Insts[i]
			if !in.Op.HasEffect() && !live[in.Result] {
				continue
			}
			for _, v := range &in.Args {
				if v > 0 && !live[v] {
					live[v] = true
					again = again || f.Values[v].Variable
				}
			}
		}
	}
	f.keep(func(in *Inst) bool { return in.Op.HasEffect() || live[in.Result] })
}

// keep drops the instructions that fail a test.
func (f *Func) keep(test func(*Inst) bool) {
	kept := f.Insts[:0]
	for i := range f.Insts {
		if test(&f.Insts[i]) {
			kept = append(kept, f.Insts[i])
		}
	}
	f.Insts = kept
}
