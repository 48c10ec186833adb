package graph

// WithDigest returns src with a digest of what it was loaded from, which is the same in every process and release.
// Importers attach one, and pipelines refuse to resume a job whose model has another. The function is called only when
// the digest is asked for.
func WithDigest(src Source, digest func() (string, error)) Source {
	switch s := src.(type) {
	case *byName:
		marked := *s
		marked.digest = digest
		return &marked
	case *function:
		marked := *s
		marked.digest = digest
		return &marked
	case *Graph:
		if s == nil {
			return s
		}
		marked := *s
		marked.digest = digest
		return &marked
	default:
		return src
	}
}

// Digest returns what [WithDigest] attached to src, or "" if nothing was. [Only] and [Require] pass it on.
func Digest(src Source) (string, error) {
	if digest := digestOf(src); digest != nil {
		return digest()
	}
	return "", nil
}

func digestOf(src Source) func() (string, error) {
	switch s := src.(type) {
	case *byName:
		return s.digest
	case *function:
		return s.digest
	case *Graph:
		if s != nil {
			return s.digest
		}
	}
	return nil
}
