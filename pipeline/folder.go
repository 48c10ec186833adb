package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/gofrs/flock"

	"github.com/plait-go/plait/internal/digest"
)

const (
	recordName     = "_plait.json"
	successName    = "_SUCCESS"
	lockName       = ".lock"
	partPrefix     = "part-"
	rejectedPrefix = "_rejected-"
	// recordVersion covers the record, the names of the files, and which rows a part holds.
	recordVersion = 1
)

// record is written once, before the first part. The parts themselves say how far the job has come.
type record struct {
	Version  int               `json:"version"`
	Format   Format            `json:"format"`
	Identity map[string]string `json:"identity"`
}

// Folder returns the sink that writes part-*.parquet or part-*.jsonl into dir, each atomically, and _SUCCESS last. The
// bad rows of a part are listed in its _rejected-*.jsonl. It refuses a folder that is in use, that holds parts of
// another job, or that holds other files. It serves one run at a time.
func Folder(dir string, format Format) Sink {
	f := &folder{dir: dir, format: format}
	return Sink{Begin: f.begin, Commit: f.commit, End: f.end, dir: dir}
}

type folder struct {
	dir    string
	format Format
	schema *arrow.Schema
	lock   *flock.Flock
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func numbered(prefix string, index int, format Format) string {
	return fmt.Sprintf("%s%09d.%s", prefix, index, format)
}

func (f *folder) begin(_ context.Context, job Job) (committed int, err error) {
	if f.format != Parquet && f.format != JSONLines {
		return 0, fmt.Errorf("the format %q is unknown: use %s or %s", f.format, Parquet, JSONLines)
	}
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return 0, err
	}
	// Someone else's folder does not even get a lock.
	if _, err := f.list(); err != nil {
		return 0, err
	}
	// The system drops the lock when its process dies. WebAssembly has none.
	lock := flock.New(f.path(lockName), flock.SetPermissions(0o644))
	if locked, err := lock.TryLock(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return 0, fmt.Errorf("locking %s: %w", f.dir, err)
	} else if err == nil && !locked {
		return 0, fmt.Errorf("%s is in use by another process: wait for it to end, or choose another folder", f.dir)
	}
	if committed, err = f.resume(record{recordVersion, f.format, job.Identity}); err != nil {
		return 0, errors.Join(err, lock.Close())
	}
	f.schema, f.lock = job.Schema, lock
	return committed, nil
}

// list returns the sorted names in the folder, if it is a job's or as good as empty.
func (f *folder) list() (names []string, err error) {
	entries, err := os.ReadDir(f.dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !isHidden(name) }); i >= 0 && !slices.Contains(names, recordName) {
		return nil, fmt.Errorf("%s holds %q and no resume record: choose a new or empty folder", f.dir, names[i])
	}
	return names, err
}

func (f *folder) resume(now record) (committed int, err error) {
	names, err := f.list()
	if err != nil {
		return 0, err
	}
	// With no part there is nothing to mix up, so a job that failed at once can be corrected and run again.
	if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, partPrefix) }) {
		for _, name := range names {
			if name == successName || strings.HasPrefix(name, rejectedPrefix) {
				err = errors.Join(err, os.Remove(f.path(name)))
			}
		}
		if err != nil {
			return 0, err
		}
		text, _ := json.MarshalIndent(now, "", "  ") // strings always encode
		return 0, writeAtomically(f.path(recordName), append(text, '\n'))
	}
	if err := f.checkRecord(now); err != nil {
		return 0, err
	}
	for ; ; committed++ {
		if _, found := slices.BinarySearch(names, numbered(partPrefix, committed, f.format)); !found {
			return committed, nil
		}
	}
}

func (f *folder) checkRecord(now record) error {
	text, err := os.ReadFile(f.path(recordName))
	if err != nil {
		return err
	}
	var before record
	switch err := json.Unmarshal(text, &before); {
	case before.Version > recordVersion:
		return fmt.Errorf("%s has format version %d, and this release knows %d: resume with a newer Plait", f.path(recordName), before.Version, recordVersion)
	case err != nil || before.Version < 1 || before.Identity == nil:
		return fmt.Errorf("%s is damaged: choose a new folder, or delete this one to start again", f.path(recordName))
	}
	var changes []string
	if before.Format != now.Format {
		changes = append(changes, fmt.Sprintf("format was %q and is %q", before.Format, now.Format))
	}
	both := maps.Clone(before.Identity)
	maps.Copy(both, now.Identity)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		switch was, is := before.Identity[name], now.Identity[name]; {
		case was == is:
		case strings.HasPrefix(was, digest.Prefix):
			changes = append(changes, "the "+name+" has changed")
		default:
			changes = append(changes, fmt.Sprintf("%s was %#q and is %#q", name, was, is))
		}
	}
	if changes != nil {
		return fmt.Errorf("%s holds another job (%s): resume with the same model, input and options, or choose a new folder", f.dir, strings.Join(changes, "; "))
	}
	return nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// commit puts the list of bad rows in place first, so that no part is ever without its list.
func (f *folder) commit(_ context.Context, part Part) error {
	rows := &pendingFile{path: f.path(numbered(partPrefix, part.Index, f.format))}
	rejected := &pendingFile{path: f.path(numbered(rejectedPrefix, part.Index, JSONLines))}
	defer rows.discard()
	defer rejected.discard()
	if err := removeIfThere(f.path(successName)); err != nil {
		return err
	}
	writer, err := newRowWriter(f.format, f.schema, rows)
	if err != nil {
		return rows.explain(err)
	}
	for result, err := range part.Results {
		for i := 0; i < len(result.Rejected) && err == nil; i++ {
			err = rejected.explain(newJSONEncoder(rejected).Encode(result.Rejected[i]))
		}
		if err == nil && result.Rows.NumRows() > 0 {
			err = rows.explain(writer.Write(result.Rows))
		}
		if err != nil {
			return err
		}
	}
	if err := rows.explain(writer.Close()); err != nil {
		return err
	}
	if rejected.isEmpty() {
		err = errors.Join(removeIfThere(rejected.path), removeIfThere(rejected.temporary()))
	} else {
		err = rejected.commit()
	}
	if err != nil {
		return err
	}
	return rows.commit()
}

func (f *folder) end(_ context.Context, complete bool) (err error) {
	if _, missing := os.Stat(f.path(successName)); complete && missing != nil {
		err = writeAtomically(f.path(successName), nil)
	}
	return errors.Join(err, f.lock.Close())
}
