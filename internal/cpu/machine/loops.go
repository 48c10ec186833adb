package machine

// Loops whose steps hold products.
const (
	// StepsWorthPacking is the shortest loop that repays packing its weights first, or being split.
	StepsWorthPacking = 4
	// LoopRows is the fewest rows in a part of a loop's batch. With fewer, reading the weights takes longer than using them.
	LoopRows = 8
	// MostLoopParts bounds the parts, each of which is compiled.
	MostLoopParts = 4
	// LeastSplitProduct is the multiply-adds of a product beside which the cost of starting each step twice does not show.
	LeastSplitProduct = 1 << 17
	// MostSplitWeights is the bytes of weights that stay in one core's L2. Larger ones are better divided among the threads.
	MostSplitWeights = 1 << 20
)
