package ir

import "slices"

// foldLoads has arithmetic read from memory what only it needs.
func foldLoads(f *Func, m Machine) {
	uses, traits := f.Uses(), m.Traits()
	loadAt, barrier := make([]int32, len(f.Values)), 0 // one past their positions
	for i := range f.Insts {
		in := &f.Insts[i]
		for place := 2; place >= 0; place-- {
			v := in.Args[place]
			if v <= 0 || uses[v] != 1 || int(loadAt[v]) <= barrier {
				continue
			}
			load := &f.Insts[loadAt[v]-1]
			if canFold(in, place, load, m.Needs(in), traits) {
				fold(in, place, load)
				load.Op = 0
			}
		}
		switch {
		case in.Op == OpLoad:
			loadAt[in.Result] = int32(i + 1)
		case in.Op.HasEffect() && in.Op != OpPrefetch,
			// An address that outlived the variable that it came from would need a register of its own.
			f.Values[in.Result].Variable && f.Values[in.Result].Class == Scalar:
			barrier = i + 1
		}
	}
	f.keep(func(in *Inst) bool { return in.Op != 0 })
}

func canFold(in *Inst, place int, load *Inst, needs Needs, traits Traits) bool {
	if load.Op != OpLoad || needs.Memory&(1<<place) == 0 || slices.Contains(in.Args[:], InMemory) {
		return false
	}
	if load.Splat {
		return traits.SplatOperands && int(load.Size) == in.Type.Size() && int(needs.Reads) == traits.VectorBytes
	}
	return load.Size == needs.Reads
}

func fold(in *Inst, place int, load *Inst) {
	in.Args[place], in.Args[Base], in.Args[Index] = InMemory, load.Args[Base], load.Args[Index]
	in.Space, in.Shift, in.Offset, in.Size, in.Splat = load.Space, load.Shift, load.Offset, load.Size, load.Splat
}
