package derive

import (
	"maps"
	"slices"

	"github.com/plait-go/plait/graph"
)

// Backward is what a transposition rule is given. At least one cotangent is not zero.
type Backward struct {
	Site
	Rules Rules
	// In holds the operands, with the zero Value for those in which the node is linear.
	In         []graph.Value
	Cotangents []graph.Value
}

// IsLinear reports whether an operand needs a cotangent.
func (c *Backward) IsLinear(operand int) bool { return IsZero(c.In[operand]) }

// NotLinear refuses a node that is not linear in the tangents that it reads.
func (c *Backward) NotLinear() []graph.Value {
	return c.Refuse("a custom rule applies it to tangents or cotangents in which it is not known to be linear; give both JVP and VJP")
}

// Transpose adds to g the transpose of the replay's body, which is linear in the arguments that were not given.
// It returns a cotangent for each argument, from one for each result.
//
// Coefficients are added where they are first needed, so they fuse with their readers and are not kept until then.
func (r Replay) Transpose(rules Rules, cotangents []graph.Value) []graph.Value {
	g := r.into
	defer g.SetPlace(g.SetPlace(graph.Place{}))
	r.values = maps.Clone(r.values) // this call may be inside a body that ends before the next
	linear, sums := r.linearValues(), table[graph.Value]{}
	collect := func(values, parts []graph.Value) {
		for i, part := range parts {
			if v := values[i]; linear[v] && canVary(v) {
				sums[v] = Sum(sums[v], part)
			}
		}
	}
	collect(r.body.Results(), cotangents)
	for _, n := range slices.Backward(r.body.Nodes()) {
		c := &Backward{Site: Site{g, n}, Rules: rules, Cotangents: sums.get(n.Results())}
		if n.IsInput() || !slices.Contains(NonZero(c.Cotangents), true) {
			continue
		}
		r.Values(slices.DeleteFunc(n.Operands(), func(v graph.Value) bool { return linear[v] })...)
		if g.Err() != nil {
			break
		}
		g.SetPlace(n.Place())
		c.In = r.values.get(n.Operands())
		if transpose := rules(n).Transpose; transpose != nil {
			collect(n.Operands(), transpose(c))
		} else {
			c.NotLinear()
		}
	}
	return sums.get(r.body.Arguments())
}

func (r Replay) linearValues() table[bool] {
	linear := table[bool]{}
	for _, n := range r.body.Nodes() {
		if (n.IsInput() && IsZero(r.values[n.Result(0)])) || slices.Contains(linear.get(n.Operands()), true) {
			for _, v := range n.Results() {
				linear[v] = true
			}
		}
	}
	return linear
}
