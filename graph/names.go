package graph

import "slices"

// names is a list that tells quickly whether it has a name, however long it grows.
type names struct {
	list []string
	set  map[string]bool // of a long list
}

func (n *names) has(name string) bool {
	const short = 32
	if len(n.list) <= short {
		return slices.Contains(n.list, name)
	}
	if n.set == nil {
		n.set = map[string]bool{}
	}
	for _, added := range n.list[len(n.set):] {
		n.set[added] = true
	}
	return n.set[name]
}
