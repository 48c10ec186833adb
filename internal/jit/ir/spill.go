package ir

import "slices"

// CacheLine is the alignment of scratch memory and of the table.
const CacheLine = 64

// spill moves values to memory until those that live at any one place fit the registers. A spilled value is stored
// where it is set and loaded where it is used. A constant is just read again.
func spill(f *Func, m Machine) {
	live := f.intervals()
	for _, class := range []Class{Vector, Mask, Scalar} {
		if class == Mask && !m.Traits().MaskRegisters {
			continue
		}
		s := spiller{Func: f, machine: m, traits: m.Traits(), class: class, live: live}
		s.choose(len(m.Registers(f, class)))
		if s.homes != nil {
			s.rewrite()
			live = f.intervals()
		}
	}
	f.Words = (f.Words + CacheLine - 1) &^ (CacheLine - 1)
}

// spiller spills the values of one class.
type spiller struct {
	*Func
	machine Machine
	traits  Traits
	class   Class
	live    []interval
	homes   []*Inst // for each spilled value, the instruction that brings it back
}

func (s *spiller) isSpilled(v Value) bool { return v > 0 && int(v) < len(s.homes) && s.homes[v] != nil }

func (s *spiller) isConstant(v Value) bool {
	return !s.Values[v].Variable && s.Insts[s.live[v].start].IsConstant()
}

// choose scans the instructions, and spills the cheapest value wherever too many are live.
func (s *spiller) choose(registers int) {
	const mostForOneInstruction = 6
	var active []Value // in registers
	for i := range s.Insts {
		in, at := &s.Insts[i], int32(i)
		if len(active)+mostForOneInstruction > registers {
			active = slices.DeleteFunc(active, func(v Value) bool { return s.live[v].end < at })
			for len(active)+s.extraRegisters(in, at) > registers {
				victim := s.cheapest(active, in)
				s.evict(active[victim])
				active = slices.Delete(active, victim, victim+1)
			}
		}
		if s.Values[in.Result].Class == s.class && s.live[in.Result].start == at {
			active = append(active, in.Result)
		}
	}
}

// extraRegisters counts those that an instruction needs beside the values that are in registers before it.
func (s *spiller) extraRegisters(in *Inst, at int32) int {
	needs := s.machine.Needs(in)
	folded, count, reusable := s.foldedPlace(in, needs), 0, false
	for place, v := range &in.Args {
		if v <= 0 || place == folded || s.Values[v].Class != s.class || slices.Contains(in.Args[:place], v) {
			continue
		}
		if s.isSpilled(v) {
			count++
		}
		dies := s.isSpilled(v) || (s.live[v].end == at && v != in.Result)
		reusable = reusable || (dies && needs.Apart&in.places(v) == 0)
	}
	for _, class := range needs.Temps {
		if class == s.class {
			count++
		}
	}
	if s.Values[in.Result].Class == s.class && (s.live[in.Result].start == at || s.isSpilled(in.Result)) && !reusable {
		count++
	}
	return count
}

// foldedPlace returns that of the spilled operand that the instruction will read from memory, or -1.
func (s *spiller) foldedPlace(in *Inst, needs Needs) int {
	for place := 2; place >= 0; place-- {
		v := in.Args[place]
		if s.isSpilled(v) && in.places(v) == 1<<place && canFold(in, place, s.homes[v], needs, s.traits) {
			return place
		}
	}
	return -1
}

// cheapest finds the value that is used least for the stretch that it covers, among those that in leaves alone.
func (s *spiller) cheapest(active []Value, in *Inst) int {
	const constantDiscount = 4
	best, lowest := -1, float32(0)
	for i, v := range active {
		cost := s.live[v].weight / float32(s.live[v].end-s.live[v].start)
		if s.isConstant(v) {
			cost /= constantDiscount
		}
		if (best < 0 || cost < lowest) && v != in.Result && in.places(v) == 0 {
			best, lowest = i, cost
		}
	}
	return best
}

func (s *spiller) evict(v Value) {
	if s.homes == nil {
		s.homes = make([]*Inst, len(s.Values))
	}
	switch {
	case s.isConstant(v):
		s.homes[v] = &s.Insts[s.live[v].start]
	case s.class == Vector:
		s.homes[v] = &Inst{Op: OpLoad, Type: U32, Space: Scratch, Size: uint8(s.traits.VectorBytes)}
	default:
		s.homes[v] = &Inst{Op: OpLoad, Type: I64, Space: Words, Size: 8}
	}
}

// slot is memory that holds a spilled value up to a position.
type slot struct{ offset, until int32 }

// reserve finds memory for a value, as it is first set.
func (s *spiller) reserve(slots []slot, v Value) []slot {
	home := s.homes[v]
	free := slices.IndexFunc(slots, func(candidate slot) bool { return candidate.until < s.live[v].start })
	if free < 0 {
		used := &s.Words
		if home.Space == Scratch {
			used = &s.Scratch
		}
		free, slots = len(slots), append(slots, slot{offset: int32(*used)})
		*used += int(home.Size)
	}
	home.Offset, slots[free].until = slots[free].offset, s.live[v].end
	return slots
}

func (s *spiller) rewrite() {
	insts := make([]Inst, 0, len(s.Insts)+len(s.Insts)/2)
	var slots []slot
	for i, in := range s.Insts {
		result := in.Result
		if s.isSpilled(result) && s.isConstant(result) {
			continue
		}
		if place := s.foldedPlace(&in, s.machine.Needs(&in)); place >= 0 {
			fold(&in, place, s.homes[in.Args[place]])
		}
		for place := range in.Args {
			if v := in.Args[place]; s.isSpilled(v) {
				load := *s.homes[v]
				load.Result = s.NewValue(s.class)
				insts = append(insts, load)
				in.replace(v, load.Result)
			}
		}
		if !s.isSpilled(result) {
			insts = append(insts, in)
			continue
		}
		if s.live[result].start == int32(i) {
			slots = s.reserve(slots, result)
		}
		in.Result = s.NewValue(s.class)
		store := *s.homes[result]
		store.Op, store.Args[0] = OpStore, in.Result
		insts = append(insts, in, store)
	}
	s.Insts = insts
}
