package stablehlo

import (
	"slices"
	"strings"
)

// reading is what a translation has looked at.
type reading struct {
	attributes        []string
	operands, regions bool
}

// hints are the attributes that change no result, on whichever op they stand.
var hints = []string{
	// They allow a result to be less exact, or promise something about the operands.
	"precision", "precision_config", "algorithm", "result_accuracy",
	"indices_are_sorted", "unique_indices", "known_expanding_dimensions", "known_nonexpanding_dimensions",
	// They say where and how a tensor is stored.
	"sharding", "xla_shape", "source_layout", "result_layout", "operand_layouts", "result_layouts", "output_operand_aliases",
	// They have no meaning on one device.
	"channel_handle", "use_global_device_ids", "group_id",
	"all_gather_dim", "scatter_dimension", "split_dimension", "concat_dimension", "split_count",
}

// harmless has the other attributes that an op may leave unread.
var harmless = map[string][]string{
	"func.call":             {"callee", "call_target_name", "no_inline", "arg_attrs", "res_attrs"},
	"stablehlo.composite":   {"decomposition", "name", "version", "composite_attributes"},
	"stablehlo.custom_call": {"callee", "call_target_name", "called_computations", "has_side_effect", "api_version", "backend_config"},
	"stablehlo.map":         {"dimensions"}, // always all of them
	"stablehlo.sort":        {"is_stable"},  // it always is
	"chlo.top_k":            {"is_stable"},
}

// isDiscardable reports whether an attribute belongs to a dialect that only annotates, such as mhlo.sharding.
func isDiscardable(name string) bool {
	dialect, _, dotted := strings.Cut(name, ".")
	return dotted && !slices.Contains([]string{"stablehlo", "chlo", "plait"}, dialect)
}

// noteUnread lists as unsupported whatever the translation has passed over, since that may change what the op means.
func (c *call) noteUnread() {
	note := func(what string) { c.Unsupported[nameOf(c.op)+" with "+what] = true }
	for name, value := range c.op.Attributes {
		flattened := strings.HasSuffix(name, "dimension_numbers") && value.Fields != nil
		known := slices.Contains(c.read.attributes, name) || slices.Contains(hints, name) || slices.Contains(harmless[c.op.Name], name)
		if !known && !flattened && !isDiscardable(name) {
			note("the attribute " + name)
		}
	}
	if len(c.operands) > 0 && !c.read.operands {
		note("operands")
	}
	if len(c.regions(c.op)) > 0 && !c.read.regions {
		note("a region")
	}
}
