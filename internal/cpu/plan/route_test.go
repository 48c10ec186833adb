package plan_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/plait-go/plait/batching"
	"github.com/plait-go/plait/internal/cpu/plan"
)

func TestAutoFollowsItsThresholds(t *testing.T) {
	type policy = batching.Policy
	lanes := func(n int) plan.Route { return plan.Route{Strategy: batching.OuterParallel, Lanes: n} }
	inTurn, vendor := plan.Route{Strategy: batching.ProviderItems}, plan.Route{Strategy: batching.WholeBatchVendor}
	// With these figures an item costs 50 + 16,000/16 ns, and the batch 33,600 ns.
	base := policy{VendorMaxSize: 16, MinItems: 2, MinItemsPerLane: 1, ItemOverhead: 50, MultiplyAddsPerNanosecond: 16, MinLaneWork: 8000}
	for name, c := range map[string]struct {
		change func(*policy, *plan.Items)
		want   plan.Route
	}{
		"the work decides": {func(*policy, *plan.Items) {}, lanes(4)},
		"overhead counts":  {func(p *policy, _ *plan.Items) { p.ItemOverhead = 500 }, lanes(6)},
		"a rate of 0 is 1": {func(p *policy, _ *plan.Items) {
			p.MultiplyAddsPerNanosecond, p.MinLaneWork = 0, 100*time.Microsecond
		}, lanes(5)},
		"no least work":          {func(p *policy, _ *plan.Items) { p.MinLaneWork = 0 }, lanes(8)},
		"items in a lane":        {func(p *policy, _ *plan.Items) { p.MinItemsPerLane = 10 }, lanes(3)},
		"too few items":          {func(p *policy, _ *plan.Items) { p.MinItems = 33 }, inTurn},
		"work for one lane":      {func(p *policy, _ *plan.Items) { p.MinLaneWork = 17000 }, inTurn},
		"small and grouped":      {func(_ *policy, b *plan.Items) { b.Grouped = true }, vendor},
		"large and grouped":      {func(_ *policy, b *plan.Items) { b.Grouped, b.LargestSize = true, 17 }, lanes(4)},
		"a group of one":         {func(_ *policy, b *plan.Items) { b.Grouped, b.Count = true, 1 }, inTurn},
		"grouped with no vendor": {func(_ *policy, b *plan.Items) { b.Grouped, b.NoVendor = true, "none" }, lanes(4)},
	} {
		p, b := base, plan.Items{Count: 32, MultiplyAdds: 32 * 16000, LargestSize: 16}
		c.change(&p, &b)
		if got, err := plan.RouteOf(p, b, 8); got != c.want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func ExampleWith() {
	outer := batching.With(context.Background(), batching.Force(batching.Sequential))
	inner := batching.With(outer, batching.Force(batching.OuterParallel))
	for _, ctx := range []context.Context{inner, outer, context.Background()} {
		policy, _ := batching.From(ctx)
		fmt.Println(policy.Strategy)
	}
	// Output:
	// OuterParallel
	// Sequential
	// Auto
}
