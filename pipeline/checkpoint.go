package pipeline

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/plait-go/plait/internal/fileio"
	"github.com/plait-go/plait/pipeline/internal/cell"
	"github.com/plait-go/plait/pipeline/internal/table"
)

// Checkpoint is what a job has learnt by the end of a part, and needs in order to resume after it. A later release may
// add fields, so a sink should store it as JSON.
type Checkpoint struct {
	Records string  `json:"records,omitempty"`     // a digest of the rows so far, if they come from [Records]
	Tokens  string  `json:"tokens,omitempty"`      // a digest of what [Options.Encode] gave for them
	Seed    *uint64 `json:"seed,omitempty,string"` // if the model may draw random numbers
}

// check refuses to go on from a checkpoint whose rows were not those that now lead up to it.
func (c Checkpoint) check(now Checkpoint) error {
	const advice = "resume with the same model, input and options, or start a new job"
	switch {
	case c.Records != "" && c.Records != now.Records:
		return errors.New("the parts are another job's (the input has changed in the rows that are done): " + advice)
	case c.Tokens != "" && now.Tokens != "" && c.Tokens != now.Tokens:
		return errors.New("the parts are another job's (the encoder gives other tokens for the rows that are done): " + advice)
	case c.Seed != nil && now.Seed != nil && *c.Seed != *now.Seed:
		return fmt.Errorf("the parts are another job's (the seed was %d and is %d): %s", *c.Seed, *now.Seed, advice)
	default:
		return nil
	}
}

// ledger follows what cannot be known before a job starts: the rows of a stream, and the tokens of an encoder.
// Resume records hold its digests, so what goes into them must never change.
type ledger struct {
	*Model
	isStream        bool
	hasTokens       bool
	records, tokens fileio.Hash
	buffer          []byte
}

func (m *Model) newLedger(isStream, withTokens bool) *ledger {
	return &ledger{Model: m, isStream: isStream, hasTokens: withTokens && m.options.Encode != nil, records: fileio.NewHash(), tokens: fileio.NewHash()}
}

func (l *ledger) isIdle() bool { return !l.isStream && !l.hasTokens }

func (l *ledger) checkpoint() (c Checkpoint) {
	if l.isStream {
		c.Records = l.records.String()
	}
	if l.hasTokens {
		c.Tokens = l.tokens.String()
	}
	return c
}

// addRows notes the rows of a chunk from first up to end.
func (l *ledger) addRows(c table.Chunk, first, end int) {
	if !l.isStream {
		return
	}
	var contents []cell.Content
	for _, column := range c.Columns {
		if column != nil {
			contents = append(contents, cell.ContentOf(column))
		}
	}
	const block = 16 << 10 // the hash is slow on a few bytes at a time
	b := l.buffer[:0]
	for i := first; i < end; i++ {
		for _, content := range contents {
			b = content(b, i)
		}
		if len(b) >= block || i == end-1 {
			l.records.Add(b)
			b = b[:0]
		}
	}
	l.buffer = b
}

// encode is the job's encoder, and notes what it gives. It takes the rows one at a time, in their order.
func (l *ledger) encode(texts []string) (ids, typeIDs []int64, err error) {
	ids, typeIDs, err = l.options.Encode(texts)
	if !l.hasTokens {
		return ids, typeIDs, err
	}
	if err != nil {
		l.tokens.Add(binary.AppendVarint(l.buffer[:0], -1))
		return nil, nil, err
	}
	l.buffer = binary.AppendVarint(l.buffer[:0], int64(len(ids)))
	for i, id := range ids {
		var typeID int64
		if i < len(typeIDs) {
			typeID = typeIDs[i]
		}
		l.buffer = binary.AppendVarint(binary.AppendVarint(l.buffer, id), typeID)
	}
	l.tokens.Add(l.buffer)
	return ids, typeIDs, nil
}

// replay notes the first rows of a chunk without running the model on them.
func (l *ledger) replay(c table.Chunk, rows int) error {
	l.addRows(c, 0, rows)
	reader := rowReader{window: &window{Model: l.Model, encoder: l.encode}, chunk: &c}
	for i := 0; i < rows && l.hasTokens; i++ {
		if _, isFaulty := c.Faults[i]; isFaulty {
			continue
		}
		if _, err := reader.encode(i); isMachineFailure(err) {
			return err
		}
	}
	return nil
}
