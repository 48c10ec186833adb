package stablehlo

import (
	"github.com/plait-go/plait/graph"
	"github.com/plait-go/plait/internal/elem"
	"github.com/plait-go/plait/internal/prim"
	"github.com/plait-go/plait/ops"
	"github.com/plait-go/plait/stablehlo/internal/mlir"
	"github.com/plait-go/plait/tensor"
)

// ownOps are the ops that StableHLO lacks, which are printed as custom calls to "plait." and their name.
var ownOps = []graph.Op{prim.LU{}, prim.Elementwise{Func: elem.ThreeFry}}

func customCalls() map[string]translation {
	table := map[string]translation{
		"custom_call @check.expect_eq":        noteCheck,
		"custom_call @check.expect_close":     noteCheck,
		"custom_call @check.expect_almost_eq": noteCheck,
		// These only say where a tensor lies.
		"custom_call @Sharding":                  forward,
		"custom_call @LayoutConstraint":          forward,
		"custom_call @annotate_device_placement": forward,
		"sdy.sharding_constraint":                forward,
		"sdy.reshard":                            forward,
		"sdy.sharding_group":                     func(c *call) []graph.Value { return c.all()[:0] },
	}
	for _, op := range ownOps {
		table["custom_call @plait."+op.Name()] = func(c *call) []graph.Value { return c.applyAll(op, c.all()) }
	}
	return table
}

type check struct {
	target    string
	at        mlir.Position
	got, want graph.Value
}

func noteCheck(c *call) []graph.Value {
	in := c.exactly(2)
	c.checks = append(c.checks, check{c.attribute("call_target_name").Text, c.op.Position, in[0], in[1]})
	return nil
}

// collectives are the ops between devices, of which there is one.
func collectives() map[string]translation {
	first := single(func(c *call) graph.Value { return ops.Scalar(c.g, tensor.U32, 0) })
	alone := func(c *call) []graph.Value {
		for _, device := range append(c.integers("replica_groups"), c.integers("source_target_pairs")...) {
			c.require(device <= 0, "it names device %d, and there is only device 0", device)
		}
		c.read.regions = true // one device has nothing to combine
		return c.promoted(c.all())
	}
	return map[string]translation{
		"stablehlo.replica_id": first, "stablehlo.partition_id": first,
		"stablehlo.all_reduce": alone, "stablehlo.all_gather": alone, "stablehlo.all_to_all": alone,
		"stablehlo.reduce_scatter": alone, "stablehlo.collective_broadcast": alone,
		"stablehlo.collective_permute": func(c *call) []graph.Value {
			if len(c.integers("source_target_pairs")) == 0 {
				return []graph.Value{ops.Full(c.g, c.only().DType(), 0, c.only().Dims()...)}
			}
			return alone(c)
		},
	}
}
