package fileio

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"github.com/zeebo/xxh3"
)

// DigestPrefix begins every digest.
const DigestPrefix = "xxh128:"

// DigestFiles returns an XXH128 over that of each file, in order. It guards against mistakes, not forgery, and is fast enough
// for whole inputs. Resume records hold it, so it must never change.
func DigestFiles(ctx context.Context, paths ...string) (string, error) {
	all := NewHash()
	for _, path := range paths {
		sum, err := Read(path, func(f *os.File, _ int64) ([]byte, error) {
			one := xxh3.New128()
			for ctx.Err() == nil {
				if _, err := io.CopyN(one, f, 16<<20); errors.Is(err, io.EOF) {
					return one.Sum(nil), nil
				} else if err != nil {
					return nil, err
				}
			}
			return nil, ctx.Err()
		})
		if err != nil {
			return "", err
		}
		all.Add(sum)
	}
	return all.String(), nil
}

// Hash collects bytes for a digest. Resume records hold those too.
type Hash struct{ state *xxh3.Hasher128 }

// NewHash returns a hash of nothing.
func NewHash() Hash { return Hash{xxh3.New128()} }

// Write never fails.
func (h Hash) Write(data []byte) (int, error) { return h.state.Write(data) }

// Tee returns a reader that adds to the hash what it reads from r.
func (h Hash) Tee(r io.Reader) io.Reader { return io.TeeReader(shortReads{r}, h) }

// shortReads reads only as much at a time as is still in the cache when it is hashed.
type shortReads struct{ r io.Reader }

func (s shortReads) Read(into []byte) (int, error) { return s.r.Read(into[:min(len(into), 256<<10)]) }

// Add is Write without the results.
func (h Hash) Add(data []byte) { _, _ = h.state.Write(data) }

// String returns the digest of all that was written so far.
func (h Hash) String() string { return DigestPrefix + hex.EncodeToString(h.state.Sum(nil)) }

// DigestText returns the digest of a text.
func DigestText(text string) string {
	h := NewHash()
	_, _ = h.state.WriteString(text) // it cannot fail
	return h.String()
}
