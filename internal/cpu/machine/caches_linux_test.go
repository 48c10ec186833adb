package machine

import (
	"testing"
	"testing/fstest"
)

func TestCachesAreReadAsLinuxListsThem(t *testing.T) {
	folder := fstest.MapFS{}
	for index, cache := range map[string][3]string{
		"index0": {"1", "Data", "48K"}, "index1": {"1", "Instruction", "32K"}, "index2": {"2", "Unified", "2048K"}, "index3": {"3", "Unified", ""},
	} {
		for i, name := range []string{"level", "type", "size"} {
			folder[index+"/"+name] = &fstest.MapFile{Data: []byte(cache[i] + "\n")}
		}
	}
	if got, want := cachesIn(folder), (Caches{L1: 48 << 10, L2: 2 << 20}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
