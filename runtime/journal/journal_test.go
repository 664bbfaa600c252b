package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

func open(t testing.TB, dir string) *Journal {
	t.Helper()
	j, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j
}

// write adds one file to the journal, in several transactions, and returns all its entries.
func write(t testing.TB, dir string, entries int) []engine.Entry {
	j := open(t, dir)
	for n := range entries {
		require.NoError(t, j.Append(engine.Entry{Kind: engine.InputInitialized, Count: n, Splits: [][]byte{bytes.Repeat([]byte{0xff}, n)}}))
		if n%40 == 0 {
			require.NoError(t, j.Sync(t.Context()))
		}
	}
	all, err := j.Past()
	require.NoError(t, err)
	require.NoError(t, j.Close())
	return all
}

func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func TestEntriesComeBackInOrderOverSeveralProcesses(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new [folder]")
	write(t, dir, 100)
	write(t, dir, 0)
	want := write(t, dir, 3)
	assert.Len(t, want, 103)
	before := snapshot(t, dir)
	assert.Len(t, before, 2)
	j := open(t, dir)
	got, err := j.Past()
	require.NoError(t, err)
	assert.Equal(t, want, got)
	require.NoError(t, j.Close())
	assert.ErrorContains(t, j.Append(engine.Entry{}), "closed")
	assert.True(t, assert.ObjectsAreEqual(before, snapshot(t, dir)), "reading leaves no trace")
}

func TestSyncsShareTransactionsAndReturnOnlyWhenTheirEntriesAreWritten(t *testing.T) {
	j := open(t, t.TempDir())
	var writers sync.WaitGroup
	for n := range 200 {
		writers.Go(func() {
			name := fmt.Sprint("writer ", n, ".")
			assert.NoError(t, j.Append(engine.Entry{Name: name}))
			assert.NoError(t, j.Sync(t.Context()))
			onDisk, err := os.ReadFile(j.segment.path)
			assert.NoError(t, err)
			assert.True(t, bytes.Contains(onDisk, []byte(name)))
		})
	}
	writers.Wait()
	require.NoError(t, j.segment.db.View(func(tx *bbolt.Tx) error {
		assert.Less(t, tx.ID(), 200)
		return nil
	}))
}

func TestOnlyOneHasItOpen(t *testing.T) {
	dir := t.TempDir()
	var opened sync.Map
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			if j, err := Open(dir); err == nil {
				opened.Store(j, true)
			} else {
				assert.ErrorIs(t, err, ErrInUse)
			}
		})
	}
	racers.Wait()
	winners := 0
	for j := range opened.Range {
		winners++
		_, err := Open(dir)
		assert.EqualError(t, err, "journal in "+dir+": it is in use by another run")
		require.NoError(t, j.(*Journal).Close())
	}
	assert.Equal(t, 1, winners)
	assert.Empty(t, snapshot(t, dir))
}

func TestOpenerThatWaitedForAnIdleOneLeavesNoGap(t *testing.T) {
	dir := t.TempDir()
	idle, err := Open(dir)
	require.NoError(t, err)
	time.AfterFunc(lockTimeout/10, func() { assert.NoError(t, idle.Close()) })
	written := write(t, dir, 1)
	past, err := open(t, dir).Past()
	require.NoError(t, err)
	assert.Equal(t, written, past)
}

func TestFailedWriteEndsAllWriting(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	j.segment.db.MaxSize = 1
	require.NoError(t, j.Append(engine.Entry{Splits: [][]byte{make([]byte, 1<<20)}}))
	assert.Error(t, j.Sync(t.Context()))
	assert.Error(t, j.Append(engine.Entry{}))
	assert.Error(t, j.Close())
	assert.Empty(t, write(t, dir, 0))
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir, newer := t.TempDir(), format+1
	j := open(t, dir)
	require.NoError(t, j.Append(engine.Entry{}))
	require.NoError(t, j.Sync(t.Context()))
	require.NoError(t, j.segment.db.Update(func(tx *bbolt.Tx) error { return put(tx.Bucket(bucketName), formatKey, &newer) }))
	require.NoError(t, j.Close())
	before := snapshot(t, dir)
	_, err := Open(dir)
	assert.ErrorIs(t, err, ErrNewer)
	assert.ErrorContains(t, err, "3, and this program reads up to 2")
	assert.True(t, assert.ObjectsAreEqual(before, snapshot(t, dir)))
}

// Damage to a page that is not in use does no harm, so the journal may also open whole.
func TestDamageIsRefusedUntouchedAndNeverMisread(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, 2)
	want, path := write(t, dir, 130), segmentPath(dir, 2)
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	used, random, refused := len(bytes.TrimRight(whole, "\x00")), rand.New(rand.NewPCG(1, 2)), 0
	try := func(content []byte) {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		got, _, err := readAll(dir)
		if err == nil {
			require.Equal(t, want, got)
			return
		}
		refused++
		_, err = Open(dir)
		require.ErrorIs(t, err, ErrDamaged)
		require.True(t, snapshot(t, dir)[filepath.Base(path)] == string(content))
	}
	for size := 0; size < used; size += 1000 {
		try(whole[:size])
	}
	for n := range 1500 {
		// Half fall on the starts of pages, where bbolt keeps its pointers.
		at, damaged := random.IntN(used), bytes.Clone(whole)
		if n%2 == 0 {
			at = at/os.Getpagesize()*os.Getpagesize() + random.IntN(96)
		}
		damaged[at] ^= 1 << random.IntN(8)
		try(damaged)
	}
	looped := bytes.Clone(whole)
	for id := 2; id < used/os.Getpagesize(); id++ {
		if page := looped[id*os.Getpagesize():]; page[flagsOffset] == branchFlag {
			copy(page[pageHeaderSize+childOffset:], page[:8])
		}
	}
	require.NotEqual(t, whole, looped)
	try(looped)
	try(bytes.Repeat([]byte("not a journal\n"), 5000))
	assert.Greater(t, refused, 500)

	try(whole)
	require.NoError(t, os.Remove(segmentPath(dir, 1)))
	_, err = Open(dir)
	assert.ErrorContains(t, err, "journal-000001.db: it is damaged: it is missing")
}

func TestOnlyOneClaimHoldsAtATime(t *testing.T) {
	dir := t.TempDir()
	j := open(t, dir)
	results := make(chan error)
	const runs = 8
	for range runs {
		go func() { results <- j.Claim() }()
	}
	granted := 0
	for range runs {
		if err := <-results; err != nil {
			assert.ErrorIs(t, err, ErrInUse)
			assert.ErrorContains(t, err, dir)
		} else {
			granted++
		}
	}
	assert.Equal(t, 1, granted)
	require.NoError(t, j.Append(engine.Entry{}), "a refused claim does not disturb the run that holds the journal")

	j.Release()
	require.NoError(t, j.Claim())
	assert.ErrorIs(t, j.Claim(), ErrInUse)
}

func TestASecondCloseAfterAFailedWriteSparesTheNextRun(t *testing.T) {
	dir := t.TempDir()
	failed := open(t, dir)
	require.NoError(t, failed.segment.db.Close()) // This makes the next write fail.
	require.NoError(t, failed.Append(engine.Entry{}))
	require.Error(t, failed.Sync(t.Context()))
	require.Error(t, failed.Close())

	want := write(t, dir, 3)
	_ = failed.Close()
	got, err := open(t, dir).Past()
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
