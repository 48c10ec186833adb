package machine

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Linux tells the sizes on arm64 too, where no instruction does.
func readCaches() Caches { return cachesIn(os.DirFS("/sys/devices/system/cpu/cpu0/cache")) }

func cachesIn(folder fs.FS) (c Caches) {
	indices, _ := fs.Glob(folder, "index*") // the pattern is well formed
	for _, index := range indices {
		read := func(name string) string {
			text, _ := fs.ReadFile(folder, path.Join(index, name)) // a missing file is an unknown size
			return strings.TrimSpace(string(text))
		}
		kibibytes, err := strconv.Atoi(strings.TrimSuffix(read("size"), "K"))
		size := map[string]*int{"1": &c.L1, "2": &c.L2, "3": &c.L3}[read("level")]
		if err == nil && size != nil && read("type") != "Instruction" {
			*size = kibibytes << 10
		}
	}
	return c
}
