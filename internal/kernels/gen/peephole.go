package main

import (
	"regexp"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A loop that waits for memory has as many loads under way as fit the processor's window, so each instruction counts.

var readsMemoryFirst = regexp.MustCompile(`^V(ADD|SUB|MUL|FMADD2[13]+)P[SD]$`)

// foldLoads has arithmetic read from memory what only it needs. It works on virtual registers.
func foldLoads(f *ir.Function) error {
	mentions := map[reg.ID]int{}
	for _, instruction := range f.Instructions() {
		for _, r := range instruction.Registers() {
			mentions[r.ID()]++
		}
	}
	loads, folded := map[operand.Op]*ir.Instruction{}, map[ir.Node]bool{}
	for _, node := range f.Nodes {
		instruction, ok := node.(*ir.Instruction)
		if !ok || instruction.IsBranch || slices.ContainsFunc(instruction.Outputs, func(o operand.Op) bool { return !isWide(o) }) {
			clear(loads) // an address, or the memory at it, may change
			continue
		}
		operands := instruction.Operands
		if instruction.Opcode == "VMOVUPS" && len(operands) == 2 && operand.IsMem(operands[0]) && mentions[instruction.OutputRegisters()[0].ID()] == 2 {
			loads[operands[1]] = instruction
		} else if readsMemoryFirst.MatchString(instruction.Opcode) && loads[operands[0]] != nil {
			load := loads[operands[0]]
			instruction.Inputs[slices.Index(instruction.Inputs, operands[0])] = load.Operands[0]
			operands[0], folded[load] = load.Operands[0], true
		}
	}
	f.Nodes = slices.DeleteFunc(f.Nodes, func(node ir.Node) bool { return folded[node] })
	return nil
}

func isWide(o operand.Op) bool { return operand.IsYMM(o) || operand.IsZMM(o) }

// dropIdleMoves drops the copies whose two ends were given one register.
func dropIdleMoves(f *ir.Function) error {
	f.Nodes = slices.DeleteFunc(f.Nodes, func(node ir.Node) bool {
		move, ok := node.(*ir.Instruction)
		return ok && move.Opcode == "VMOVAPS" && len(move.Operands) == 2 && isWide(move.Operands[0]) && move.Operands[0].Asm() == move.Operands[1].Asm()
	})
	return nil
}
