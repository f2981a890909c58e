package calls

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/store"
)

const header = `{"flow_calls":1}` + "\n"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzCallsFile(f *testing.F) {
	f.Add([]byte(`{"request":"` + strings.Repeat("ab",
		32) + `","content":"x","vector":"AAAA"}` + "\r\n \n\t" + `{"weights":"w","identity":{"a":"b"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "p.calls.jsonl")
		must(t, os.WriteFile(path, append([]byte(header), data...), 0o666))
		index, err := openIndex(path, false, indexCache{})
		must(t, err)
		defer index.close()
		if _, err := index.build(); err != nil {
			return
		}
		must(t, index.eachNotKept(func(_ store.Digest, record *Record) {
			if record.Answer == nil || record.ID() != record.Answer.id() {
				t.Error("a reply is not the one that was indexed")
			}
		}))
	})
}

// A project has a store, and a calls file that is large enough for its index to be saved.
type project struct {
	t     *testing.T
	store store.ReadWriter
	path  string
	text  []byte
}

const manyReplies = 2000

func numberedKey(i int) store.Digest { return store.Sum(fmt.Append(nil, i)) }

func newProject(t *testing.T) *project {
	st, err := store.Overlay(nil)
	must(t, err)
	t.Cleanup(func() { _ = st.Close() })
	p := &project{t: t, store: st, path: filepath.Join(t.TempDir(), "p.calls.jsonl")}
	p.text = []byte(header + `{"weights":"w","identity":{"a":"b"}}` + "\n")
	for i := range manyReplies {
		p.text = fmt.Appendf(p.text, `{"request":"%s","model":"m","content":"reply %d.","served":"s"}`+"\n", numberedKey(i), i)
	}
	must(t, os.WriteFile(p.path, p.text, 0o666))
	// A stamp is trusted only once the file system's clock has moved on.
	for file := p.open(LogOptions{ReadOnly: true}).file; !file.parts[0].stamp.Reliable(time.Now()); {
		time.Sleep(10 * time.Millisecond)
	}
	return p
}

func (p *project) open(options LogOptions) *Log {
	options.File = p.path
	l, err := OpenLog(p.store, options)
	must(p.t, err)
	p.t.Cleanup(func() { _ = l.Close() })
	return l
}

func (p *project) want(l *Log, i int, text string) *Record {
	p.t.Helper()
	record, err := l.Find(numberedKey(i))
	if err != nil || record == nil || record.Answer.Text() != text {
		p.t.Fatalf("reply %d: got %+v and %v, want %q", i, record, err, text)
	}
	return record
}

// edit changes a reply in place, and keeps the file's size and modification time.
func (p *project) edit() {
	before, err := os.Stat(p.path)
	must(p.t, err)
	must(p.t, os.WriteFile(p.path, bytes.Replace(p.text, []byte("reply 7."), []byte("other 7."), 1), 0o666))
	must(p.t, os.Chtimes(p.path, before.ModTime(), before.ModTime()))
}

func TestAnUnchangedFileIsNotReadAgain(t *testing.T) {
	p := newProject(t)
	first := p.open(LogOptions{})
	p.want(first, 0, "reply 0.")

	second := p.open(LogOptions{})
	second.file.build = func() (weightPins, error) { t.Fatal("the file was indexed again"); return nil, nil }
	for i := range manyReplies {
		p.want(second, i, fmt.Sprintf("reply %d.", i))
	}
	absent, err := second.Find(numberedKey(-1))
	pin, pinErr := second.PinnedWeights("w")
	if absent != nil || err != nil || pin["a"] != "b" || pinErr != nil || second.Stamp() != first.Stamp() {
		t.Errorf("got %v, %v, %v, %v", absent, err, pin, pinErr)
	}

	// A false digest under the file's stamps shows who hashes the file.
	stamps, _ := first.file.stamps()
	must(t, first.file.cache.set("digest", store.Sum(fmt.Append(nil, stamps)), make([]byte, len(store.Digest{}))))
	if p.open(LogOptions{}).Stamp() == first.Stamp() {
		t.Error("a run hashed the file again")
	}
	if p.open(LogOptions{Audit: true}).Stamp() != first.Stamp() {
		t.Error("an audit trusted the store")
	}
}

func TestAnEditedFileIsNoticed(t *testing.T) {
	p := newProject(t)
	before := p.open(LogOptions{})
	p.want(before, 7, "reply 7.")
	p.edit()
	after := p.open(LogOptions{})
	p.want(after, 7, "other 7.")
	if after.Stamp() == before.Stamp() {
		t.Error("the stamp is the same")
	}
	if _, err := before.Find(numberedKey(7)); !IsFatal(err) || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("a run that was under way got %v", err)
	}
}

func TestAnEditBeforeTheFirstLookupStopsTheRun(t *testing.T) {
	p := newProject(t)
	l := p.open(LogOptions{})
	p.edit()
	if _, err := l.Find(numberedKey(0)); !IsFatal(err) {
		t.Errorf("got %v", err)
	}
}

func TestKeysThatStartAlikeAreToldApart(t *testing.T) {
	p := newProject(t)
	twin := numberedKey(3)
	twin[31]++
	must(t, os.WriteFile(p.path, fmt.Appendf(p.text, `{"request":"%s","content":"twin"}`, twin), 0o666))
	l := p.open(LogOptions{})
	p.want(l, 3, "reply 3.")
	if record, err := l.Find(twin); err != nil || record.Answer.Text() != "twin" {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestLaterRunsKnowWhatEarlierOnesSaw(t *testing.T) {
	p := newProject(t)
	first := p.open(LogOptions{})
	record := p.want(first, 0, "reply 0.")
	if !first.AllCommitted() || first.MayMixModels() {
		t.Error("one committed reply needs a check")
	}
	other := *record.Answer
	other.Served = "another"
	must(t, p.open(LogOptions{}).Add(numberedKey(-1), &Record{Model: "m", Answer: &other}))
	if third := p.open(LogOptions{}); third.AllCommitted() || !third.MayMixModels() {
		t.Error("the replies of the first two runs were forgotten")
	}
}
