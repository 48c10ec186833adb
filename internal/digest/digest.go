// Package digest tells files apart by their content.
package digest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/plait-go/plait/internal/wholefile"
)

// Prefix begins every digest.
const Prefix = "xxh128:"

// Files returns an XXH128 over that of each file, in order. It guards against mistakes, not forgery, and is fast enough
// for whole inputs. Resume records hold it, so it must never change.
func Files(ctx context.Context, paths ...string) (string, error) {
	all := xxh3.New128()
	for _, path := range paths {
		sum, err := wholefile.Read(path, func(f *os.File, _ int64) ([]byte, error) {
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
		_, _ = all.Write(sum) // it cannot fail
	}
	return fmt.Sprintf("%s%x", Prefix, all.Sum(nil)), nil
}
