package corpus

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestManifestsAsPeopleWriteThem(t *testing.T) {
	const want = "007 genre=ghost year=1901 \"A.\\n\"\nb genre=no year=1902 \"é\\n\""
	for name, text := range map[string]string{
		"list.yaml":     "- {id: 007, file: a.txt, genre: ghost, year: 1901}\n- file: b.txt\n  Genre: no\n  year: '1902'\n  encoding: latin1\n  note:\n-\n",
		"defaults.yml":  "\ufeffname: mine\r\nstories:\r\n- {id: '007', source: a.txt, year: 1901, encoding: }\r\n- {path: .\\b.txt, genre: 'no'}\r\nDefaults: {genre: ghost, year: 1902, encoding: latin1}\r\n",
		"merged.yaml":   "- &first {id: 007, file: a.txt, genre: ghost, year: 1901}\n---\n- {<<: {genre: 'no', year: 0}, year: 1902, file: b.txt, encoding: latin1}\n",
		"plain.csv":     "id,file,genre,year,encoding\n007,a.txt,ghost,1901,\n,b.txt,no,1902,latin1\n",
		"exported.CSV":  "\ufeffMy stories;;;;\r\n\r\nID; File ;Genre;Year;Encoding\r\n007;a.txt;ghost;1901;\r\n;;;;\r\nb;b.txt;no;1902,0;latin1\r\n",
		"objects.jsonl": `{"id":"007","file":"a.txt","genre":"ghost","year":1901}` + "\n" + `{"file":"b.txt","genre":"no","year":1902,"encoding":"latin1"}`,
	} {
		p := newProject(t, map[string]string{"data/" + name: text, "data/a.txt": "A.", "data/b.txt": "\xe9"})
		t.Run(name, func(t *testing.T) { expect(t, p.describe(t, Corpus{Manifest: "data/" + name}), want) })
	}
}

func TestManifestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "error: m.yaml lists no texts",
		"file: a.txt":                         "error: m.yaml:1: expected a list of rows…",
		"- file: a.txt\n  title: A: B":        "error: m.yaml: line 2: mapping values are not allowed in this context; put a value that holds a colon…",
		"- file: a.txt\n  file: b.txt":        `error: m.yaml:2: "file" is given twice in one row…`,
		"- file: a.txt\n  start: {a}":         "error: m.yaml:2: start must be text or a number…",
		"- &a {<<: *a}":                       "error: m.yaml:1: expected a row's names and values…",
		"- a.txt\n- gone.txt":                 "a \"A.\\n\"\ngone failed: cannot read gone.txt",
		"- {file: a.txt, by: [X, Y]}":         `a by=X, Y "A.\n"`,
		"- {file: a.txt, source: Reuters}":    `a source=Reuters "A.\n"`,
		"- {id: x, url: 'file:///tmp/a.txt'}": "error: m.yaml:1: url must start with https:// or http://",
		"- {file: a.txt, sha256: " + hexSHA256(nil) + "}": "a failed: the file's SHA-256 is …",
		"- {id: x}\n- {ebook: ../1, sha256: abc}\n- {file: a.txt, start: '(', words: many, encoding: x}": `error: m.yaml:1: this row names no text…
m.yaml:2: ebook is "../1", which is not a number
m.yaml:2: sha256 must be 64 hexadecimal digits
m.yaml:3: words is "many", which is not a count
m.yaml:3: start: error parsing regexp…
m.yaml:3: unknown encoding "x"…`,
	} {
		p := newProject(t, map[string]string{"m.yaml": text, "a.txt": "A."})
		p.offline = true
		expect(t, p.describe(t, Corpus{Manifest: "m.yaml"}), want)
	}
}

// library is a server for one ebook. It fails a given number of times first, and counts requests.
func library(t *testing.T, failures int32) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case requests.Add(1) <= failures:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(maxDownload+1))
		case r.URL.Path == "/short":
			w.Header().Set("Content-Length", "100")
		case r.URL.Path == "/pg7.txt":
			fmt.Fprint(w, header+tales+footer)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv(mirrorVariable, "")
	firstRetry = time.Millisecond
	return server.URL, requests
}

func twoTales(t *testing.T, url, digest string) *project {
	return newProject(t, map[string]string{
		"m.yaml": fmt.Sprintf("defaults: {ebook: 7, url: '%s', sha256: '%s'}\ntexts:\n- {id: one, start: ONE, end: TWO}\n- {id: two, start: TWO}\n",
			url, digest),
		"mirror/pg7.txt": header + tales + footer,
	})
}

const bothTales = "one ebook=7 \"ONE\\n\\nA knock.\\n\"\ntwo ebook=7 \"TWO\\n\\nA reply [aside].\\n\""

var talesDigest = hexSHA256([]byte(header + tales + footer))

func TestAnEbookIsFetchedOnceAndKept(t *testing.T) {
	address, requests := library(t, 2)
	p := twoTales(t, address+"/pg7.txt", strings.ToUpper(talesDigest))
	expect(t, p.describe(t, Corpus{Manifest: "m.yaml"}), bothTales)
	p.offline = true
	expect(t, p.describe(t, Corpus{Manifest: "m.yaml"}), bothTales)
	if requests.Load() != 3 || len(p.warnings) > 0 {
		t.Errorf("%d requests, where two fail and one succeeds; warnings %v", requests.Load(), p.warnings)
	}
}

func TestMirrors(t *testing.T) {
	address, requests := library(t, 0)
	p := twoTales(t, address+"/missing", talesDigest)
	p.offline = true
	t.Setenv(mirrorVariable, filepath.Join(p.dir, "mirror"))
	expect(t, p.describe(t, Corpus{Manifest: "m.yaml"}), bothTales)

	p = twoTales(t, address+"/missing", "")
	t.Setenv(mirrorVariable, address+"/")
	expect(t, p.describe(t, Corpus{Manifest: "m.yaml"}), bothTales)
	if requests.Load() != 1 || len(p.warnings) != 1 || !strings.HasSuffix(p.warnings[0], "set sha256 to "+talesDigest) {
		t.Errorf("%d requests; warnings %v", requests.Load(), p.warnings)
	}
}

func TestFailedDownloadsAreNotKept(t *testing.T) {
	for name, c := range map[string]struct {
		path, digest       string
		failures, requests int32
		offline            bool
		want               string
	}{
		"another edition": {"/pg7.txt", hexSHA256(nil), 0, 1, false, "/pg7.txt has the SHA-256 " + talesDigest},
		"not found": {"/gone?token=secret", talesDigest, 0, 1, false,
			"/gone: the server answered 404 Not Found; try again; or set FLOW_MIRROR"},
		"down":      {"/pg7.txt", talesDigest, 9, attempts, false, "answered 503"},
		"cut short": {"/short", "", 0, attempts, false, "unexpected EOF"},
		"too large": {"/huge", "", 0, 1, false, "over the limit of 256 MiB"},
		"offline":   {"/pg7.txt", talesDigest, 0, 0, true, "run once without --offline"},
	} {
		t.Run(name, func(t *testing.T) {
			address, requests := library(t, c.failures)
			p := twoTales(t, strings.Replace(address, "//", "//me:secret@", 1)+c.path, c.digest)
			p.offline = c.offline
			got := p.describe(t, Corpus{Manifest: "m.yaml"})
			if strings.Count(got, c.want) != 2 || strings.Contains(got, "secret") || len(p.downloads) > 0 ||
				requests.Load() != c.requests {
				t.Errorf("%d requests, %d kept:\n%s", requests.Load(), len(p.downloads), got)
			}
		})
	}
}

func FuzzManifest(f *testing.F) {
	f.Add("defaults: &d {a: [1, 2]}\ntexts:\n- {<<: *d, file: a.txt, words: 3}\n- 41\n")
	f.Add("id;file;words\na;a.txt;1.234\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"m.yaml", "m.csv"} {
			c := &Corpus{Manifest: name}
			rows, _ := c.manifestRows([]byte(text), nil)
			for _, r := range rows {
				if l, problems := c.newListing(r); len(problems) == 0 && l.file == "" && !isURL(l.remote.url) {
					t.Fatalf("a row with no text passed: %+v", l)
				}
			}
		}
	})
}
