package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

const indexedRecords = maxUnindexed + 100

func numberedKey(i int) Digest { return Sum(fmt.Append(nil, i)) }

// numberedLog returns a log with a record of the same length for each number, in this order.
func numberedLog(numbers []int) (log []byte) {
	for _, i := range numbers {
		log = append(log, encodeFrame(int64(len(log)), numberedKey(i), dataRecord, fmt.Appendf(nil, "%05d", i))...)
	}
	return log
}

func numbersBelow(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

// indexedLog writes a log and its index, and returns the log before its first use.
func indexedLog(t *testing.T) *recordLog {
	l := logOf(t, t.TempDir(), numberedLog(numbersBelow(indexedRecords)))
	l.durable = true
	wantNumbers(t, l, 0, 1)
	ok(t, l.close())
	return reopenLog(t, l)
}

func reopenLog(t *testing.T, old *recordLog) *recordLog {
	l := &recordLog{path: old.path, durable: true}
	t.Cleanup(func() { _ = l.close() })
	return l
}

func wantNumbers(t *testing.T, l *recordLog, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		if got, err := l.lookUp(numberedKey(i)); err != nil || len(got) == 0 || string(got[0]) != fmt.Sprintf("%05d", i) {
			t.Fatalf("record %d: %q, %v", i, got, err)
		}
	}
}

func TestAnIndexedLogReadsOnlyItsNewHeads(t *testing.T) {
	l := indexedLog(t)
	for round, added := range []int{2, maxUnindexed} {
		for i := range added {
			_, err := l.write(numberedKey(i), dataRecord, fmt.Append(nil, round))
			ok(t, err)
		}
		ok(t, l.close())
		l = reopenLog(t, l)
		wantNumbers(t, l, 0, indexedRecords)
		got, err := l.lookUp(numberedKey(1))
		if want := []string{`["00001" "0"]`, `["00001" "0" "1"]`}[round]; err != nil || fmt.Sprintf("%q", got) != want {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
		if want := []int{2, 0}[round]; len(l.frames) != want {
			t.Errorf("%d heads were read, want %d", len(l.frames), want)
		}
	}
	if records, damage := intactRecords(t, l); len(records) != indexedRecords+2+maxUnindexed || damage != nil {
		t.Errorf("a scan gave %d records and %v", len(records), damage)
	}
}

func TestADamagedRecordIndexLosesNothing(t *testing.T) {
	l := indexedLog(t)
	index, err := os.ReadFile(l.indexPath())
	ok(t, err)
	for _, at := range []int{0, 4, 8, 16, 24, indexHeaderSize, indexHeaderSize + 4, indexHeaderSize + 7, len(index) - 20} {
		flipped := slices.Clone(index)
		flipped[at] ^= 0x81
		for _, damaged := range [][]byte{flipped, index[:at]} {
			ok(t, os.WriteFile(l.indexPath(), damaged, 0o600))
			l = reopenLog(t, l)
			wantNumbers(t, l, 0, indexedRecords)
			ok(t, l.close())
			if rebuilt, _ := os.ReadFile(l.indexPath()); !slices.Equal(rebuilt, index) {
				t.Errorf("the index was not rebuilt after damage at byte %d", at)
			}
		}
	}
}

func TestTheIndexOfAnotherLogIsIgnored(t *testing.T) {
	swapped, otherEnd := numbersBelow(indexedRecords), numbersBelow(indexedRecords)
	swapped[3], swapped[4] = 4, 3
	otherEnd[indexedRecords-1] = 99999
	for _, numbers := range [][]int{swapped, otherEnd, numbersBelow(10)} {
		l := indexedLog(t)
		ok(t, os.WriteFile(l.path, numberedLog(numbers), 0o600))
		for _, i := range slices.Backward(numbers) {
			wantNumbers(t, l, i, i+1)
		}
	}
}

func TestDamageBehindTheIndexIsReported(t *testing.T) {
	l, log := indexedLog(t), numberedLog(numbersBelow(indexedRecords))
	log[headSize] ^= 1
	ok(t, os.WriteFile(l.path, log, 0o600))
	if _, err := l.lookUp(numberedKey(0)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
