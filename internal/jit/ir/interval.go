package ir

// interval is where a value lives: from the instruction that first sets it to the last that needs it.
type interval struct {
	start, end int32
	weight     float32 // an estimate of how often it is set and read
}

// intervals returns that of each value. One that enters a loop lives to the loop's end.
func (f *Func) intervals() []interval {
	const perLoop, perBranch = 16, 0.5
	ends := f.loopEnds()
	all := make([]interval, len(f.Values))
	var loops []int32 // where the open ones start, outermost first
	frequency := float32(1)
	touch := func(v Value, at int32) {
		it := &all[v]
		if it.weight == 0 {
			it.start = at
		}
		it.weight += frequency
		it.end = max(it.end, at)
		for _, start := range loops {
			if start > it.start {
				it.end = max(it.end, ends[start])
				break
			}
		}
	}
	for i := range f.Insts {
		in := &f.Insts[i]
		for _, v := range &in.Args {
			if v > 0 {
				touch(v, int32(i))
			}
		}
		if in.Result > 0 {
			touch(in.Result, int32(i))
		}
		switch in.Op {
		case OpLoop:
			loops, frequency = append(loops, int32(i)), frequency*perLoop
		case OpRepeatIf:
			loops, frequency = loops[:len(loops)-1], frequency/perLoop
		case OpIf:
			frequency *= perBranch
		case OpEndIf:
			frequency /= perBranch
		}
	}
	return all
}

// loopEnds maps the position of each loop to that of its end.
func (f *Func) loopEnds() []int32 {
	ends := make([]int32, len(f.Insts))
	var open []int
	for i := range f.Insts {
		switch f.Insts[i].Op {
		case OpLoop:
			open = append(open, i)
		case OpRepeatIf:
			ends[open[len(open)-1]] = int32(i)
			open = open[:len(open)-1]
		}
	}
	return ends
}
