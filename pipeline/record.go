package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plait-go/plait/internal/fileio"
)

const (
	recordName = "_plait.json"
	// recordVersion covers the record, the names of the files, and which rows a part holds.
	// Version 2 has checkpoints, and identities that are worked out from the model, a stream and an encoder.
	recordVersion = 2
)

// record is written before the first part, and again before each part that has a checkpoint. The parts themselves say
// how far the job has come.
type record struct {
	Version     int               `json:"version"`
	Format      Format            `json:"format"`
	Identity    map[string]string `json:"identity"`
	Checkpoints []Checkpoint      `json:"checkpoints,omitempty"` // by part; those that are missing are empty
}

func readRecord(dir string) (r record, err error) {
	path := filepath.Join(dir, recordName)
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	switch err := json.Unmarshal(text, &r); {
	case r.Version > recordVersion:
		return r, fmt.Errorf("%s has format version %d, and this release knows %d: resume with a newer Plait", path, r.Version, recordVersion)
	case err != nil || r.Version < 1 || r.Identity == nil:
		return r, fmt.Errorf("%s is damaged: choose a new folder, or delete this one to start again", path)
	default:
		return r, nil
	}
}

func (r record) write(dir string) error {
	text, _ := json.MarshalIndent(r, "", "  ") // strings and integers always encode
	return writeAtomically(filepath.Join(dir, recordName), append(text, '\n'))
}

// inVersion1 returns the identity that format version 1 gave the same job.
func inVersion1(identity map[string]string) map[string]string {
	identity = maps.Clone(identity)
	for _, name := range []string{modelEntry, recordsEntry, encoderEntry} {
		delete(identity, name)
		if given, ok := identity[givenPrefix+name]; ok {
			identity[name] = given
			delete(identity, givenPrefix+name)
		}
	}
	return identity
}

// changesSince says how the job of r differs from that of an earlier record.
func (r record) changesSince(before record) (changes []string) {
	if before.Format != r.Format {
		changes = append(changes, fmt.Sprintf("format was %q and is %q", before.Format, r.Format))
	}
	now := r.Identity
	if before.Version == 1 {
		now = inVersion1(now)
	}
	both := maps.Clone(before.Identity)
	maps.Copy(both, now)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		switch was, is := before.Identity[name], now[name]; {
		case was == is:
		case strings.HasPrefix(was, fileio.DigestPrefix), strings.HasPrefix(is, fileio.DigestPrefix):
			changes = append(changes, "the "+name+" has changed")
		default:
			changes = append(changes, fmt.Sprintf("%s was %#q and is %#q", name, was, is))
		}
	}
	return changes
}
