package plan

import (
	"github.com/plait-go/plait/batching"
)

// Items is what a policy needs to know of an operation.
type Items struct {
	Op           string
	Count        int
	MultiplyAdds float64 // of all the items
	Grouped      bool    // its items may differ in size
	LargestSize  int     // of any item's m, n and k
	NoVendor     string  // why it cannot go to the vendor whole, or empty if it can
}

// Route is how a batch runs. Its strategy is never Auto.
type Route struct {
	Strategy batching.Strategy
	Lanes    int // of OuterParallel
}

// RouteOf returns how a batch runs when its run may use some threads.
func RouteOf(p batching.Policy, b Items, threads int) (Route, error) {
	refuse := func(reason string) (Route, error) {
		return Route{}, &batching.RouteError{Op: b.Op, Strategy: p.Strategy, Reason: reason}
	}
	switch p.Strategy {
	case batching.Auto:
		return choose(p, b, threads), nil
	case batching.Sequential, batching.ProviderItems:
		return Route{Strategy: p.Strategy}, nil
	case batching.OuterParallel:
		if threads < 2 {
			return refuse("the run has only one thread")
		}
		return Route{batching.OuterParallel, min(threads, b.Count)}, nil
	case batching.WholeBatchVendor:
		if b.NoVendor != "" {
			return refuse(b.NoVendor)
		}
		return Route{Strategy: batching.WholeBatchVendor}, nil
	default:
		return refuse("there is no such strategy")
	}
}

func choose(p batching.Policy, b Items, threads int) Route {
	if b.NoVendor == "" && b.Grouped && b.Count > 1 && b.LargestSize <= p.VendorMaxSize {
		return Route{Strategy: batching.WholeBatchVendor}
	}
	lanes := min(threads, b.Count/max(p.MinItemsPerLane, 1))
	if p.MinLaneWork > 0 {
		rate := p.MultiplyAddsPerNanosecond
		if !(rate > 0) {
			rate = 1
		}
		cost := float64(b.Count)*float64(p.ItemOverhead) + b.MultiplyAdds/rate
		lanes = int(min(float64(lanes), cost/float64(p.MinLaneWork)))
	}
	switch {
	case lanes >= 2 && b.Count >= p.MinItems:
		return Route{batching.OuterParallel, lanes}
	case threads < 2:
		return Route{Strategy: batching.Sequential}
	default:
		return Route{Strategy: batching.ProviderItems}
	}
}
