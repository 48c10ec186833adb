package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/graph/encoding/dot"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/plait-go/plait/compile"
	"github.com/plait-go/plait/internal/program"
	"github.com/plait-go/plait/lower"
	"github.com/plait-go/plait/tensor"
)

func explainCommand() *cobra.Command {
	var flags jobFlags
	var asDOT, withKernels bool
	cmd := &cobra.Command{
		Use:               "explain MODEL [-i in.npz] [-i NAME=FILE]...",
		Short:             "Show the compiled program: its steps, kernels and memory, and the fusions that were declined",
		Args:              oneModel,
		ValidArgsFunction: completeModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			j, err := flags.open(args[0])
			if err != nil {
				return err
			}
			types := map[string]tensor.Type{}
			for name, t := range j.inputs {
				types[name] = t.Type()
			}
			prepared, err := j.PrepareContext(cmd.Context(), types)
			if err != nil {
				return fmt.Errorf("%s: %w", j.path, err)
			}
			if asDOT {
				text, err := dot.Marshal(stepGraph(prepared.Program), "program", "", "  ")
				if err == nil {
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", text)
				}
				return err
			}
			isa, err := lower.InstructionSet()
			if err != nil {
				return err
			}
			text := prepared.Program.ExplainOn(flags.threads)
			if withKernels {
				text, err = prepared.Program.Kernels()
			}
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "instruction set %s\n%s", isa, text)
			}
			return err
		},
	}
	flags.addTo(cmd)
	cmd.Flags().BoolVar(&asDOT, "dot", false, "print the steps and their order for Graphviz")
	cmd.Flags().BoolVar(&withKernels, "kernels", false, "print the IR of each step's vector kernels")
	cmd.MarkFlagsMutuallyExclusive("dot", "kernels")
	return cmd
}

type stepNode struct {
	simple.Node
	label string
}

func (n stepNode) DOTID() string { return n.label }

func stepGraph(p *compile.Program) *simple.DirectedGraph {
	g := simple.NewDirectedGraph()
	for i, step := range (*program.Program)(p).Steps() {
		node := stepNode{simple.Node(i), fmt.Sprintf("%d: %v", i, step.Plan)}
		g.AddNode(node)
		for _, earlier := range step.After {
			g.SetEdge(g.NewEdge(g.Node(int64(earlier)), node))
		}
	}
	return g
}
