package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/charset"
)

const (
	// downloadsAtOnce is small, so as not to overload a library's server.
	downloadsAtOnce = 4
	maxProblems     = 20
)

// A listing is one parsed row of a manifest.
type listing struct {
	id     string
	line   int
	labels map[string]string
	// file is relative to the pipeline. If it is empty, the text is downloaded from remote.
	file    string
	remote  remote
	prepare prepareOptions
}

func (c *Corpus) manifestFiles(dir string) ([]string, error) {
	name := onDisk(dir, c.Manifest)
	data, err := os.ReadFile(resolve(dir, name))
	if err != nil {
		return nil, namedAsTyped(err, c.Manifest)
	}
	rows, err := c.manifestRows(data, nil)
	if err != nil {
		return nil, err
	}
	names := []string{name}
	for _, r := range rows {
		if file, _ := c.locate(r); file != "" {
			file, _ = splitMember(dir, file)
			names = append(names, file)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// locate returns the file or URL of a row's text, and removes the cells that it used from the row.
func (c *Corpus) locate(r row) (file string, from remote) {
	file = r.take("file")
	from = remote{url: r.take("url"), ebook: r.cells["ebook"], sha256: strings.ToLower(r.take("sha256"))}
	for _, other := range []string{"path", "filename", "source"} {
		if file != "" || from.ebook != "" || from.url != "" && !isNumeral(r.cells[other]) {
			break
		}
		switch source := r.take(other); {
		case isURL(source):
			from.url = source
		case isNumeral(source):
			from.ebook = source
		default:
			file = source
		}
	}
	file = slashed(file)
	if file != "" && !path.IsAbs(file) && !filepath.IsAbs(file) {
		file = path.Join(path.Dir(slashed(c.Manifest)), file)
	}
	if file != "" && from.url != "" {
		r.cells["url"] = from.url // The URL only records the file's origin, so it stays a label.
	}
	if from.url == "" && from.ebook != "" {
		from.url = fmt.Sprintf("https://www.gutenberg.org/cache/epub/%[1]s/pg%[1]s.txt", from.ebook)
	}
	return file, from
}

func isNumeral(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// newListing parses a manifest row, and returns every problem in it. The cells that it does not use become labels.
func (c *Corpus) newListing(r row) (listing, []error) {
	l := listing{id: norm.NFC.String(r.take("id")), line: r.line, labels: r.cells, prepare: c.prepareOptions()}
	l.file, l.remote = c.locate(r)
	l.prepare = l.prepare.forFile(cmp.Or(l.file, redactURL(l.remote.url)))
	l.prepare = l.prepare.withGivenLabels(func(label string) bool { return l.labels[label] != "" })
	l.prepare.Encoding = cmp.Or(r.take("encoding"), c.Encoding)
	l.prepare.Start, l.prepare.End = r.take("start"), r.take("end")
	l.prepare.SHA256 = strings.ToLower(r.take("text_sha256"))
	if l.id == "" && l.file != "" {
		l.id = idOf(path.Base(l.file))
	}
	l.id = cmp.Or(l.id, l.remote.ebook)

	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf("%s:%d: %s", c.Manifest, r.line, fmt.Sprintf(format, args...)))
		}
	}
	count := func(name string) int {
		n, err := strconv.ParseFloat(cmp.Or(r.cells[name], "0"), 64)
		require(err == nil && n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n), "%s is %q, which is not a count",
			name, r.cells[name])
		return int(n)
	}
	l.prepare.Words, l.prepare.Characters = count("words"), count("characters")
	switch {
	case l.file != "":
	case l.remote.url == "":
		require(false, "this row names no text: give it a file, an ebook number or a url")
	default:
		require(l.id != "", "a row with only a url needs an id")
		require(isURL(l.remote.url), "url must start with https:// or http://")
		require(l.remote.ebook == "" || isNumeral(l.remote.ebook), "ebook is %q, which is not a number", l.remote.ebook)
	}
	for _, digest := range [][2]string{{"sha256", l.remote.sha256}, {"text_sha256", l.prepare.SHA256}} {
		require(digest[1] == "" || isSHA256(digest[1]), "%s must be 64 hexadecimal digits", digest[0])
	}
	for _, pattern := range [][2]string{{"start", l.prepare.Start}, {"end", l.prepare.End}} {
		_, err := regexp.Compile(pattern[1])
		require(err == nil, "%s: %v", pattern[0], err)
	}
	err := charset.Check(l.prepare.Encoding)
	require(err == nil, "%v", err)
	return l, problems
}

func (c *Corpus) listings(files stage.Reader) ([]listing, error) {
	manifest, err := files.Snapshot(onDisk(files.Dir(), c.Manifest))
	if err != nil {
		return nil, err
	}
	data, err := manifest.Bytes()
	if err != nil {
		return nil, err
	}
	rows, err := c.manifestRows(data, files.Warn)
	if err != nil {
		return nil, err
	}
	listings := make([]listing, len(rows))
	var problems []error
	var seen spellings // It detects a label or value that is typed in two ways.
	for i, r := range rows {
		var rowProblems []error
		listings[i], rowProblems = c.newListing(r)
		listings[i].file, listings[i].prepare.Member = splitMember(files.Dir(), listings[i].file)
		problems = append(problems, rowProblems...)
		for name, value := range listings[i].labels {
			seen.note(c.Manifest, r.line, name, value)
		}
	}
	seen.report(files.Warn)
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], fmt.Errorf("and %d more", more))
	}
	return listings, errors.Join(problems...)
}

func (c *Corpus) manifestEntries(ctx context.Context, files stage.Reader, add func(stage.Entry) error) error {
	listings, err := c.listings(files)
	if err != nil {
		return err
	}
	downloads := downloadAll(ctx, files, listings)
	for _, l := range listings {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry := stage.Entry{ID: l.id, Labels: l.labels, Origin: l.file, Recipe: l.prepare.String()}
		if l.file == "" {
			entry.Origin = redactURL(l.remote.url)
			entry.Value = downloads[l.remote].value
			entry.Err = downloads[l.remote].err
		} else if entry.Value, entry.Err = files.Snapshot(l.file); entry.Err == nil && l.remote.sha256 != "" {
			entry.Err = checkFile(entry.Value, l.remote.sha256)
		}
		if err := add(entry); err != nil {
			return fmt.Errorf("%s:%d: %w", c.Manifest, l.line, err)
		}
	}
	return nil
}

func checkFile(file stage.Value, want string) error {
	data, err := file.Bytes()
	if got := hexSHA256(data); err == nil && got != want {
		return fmt.Errorf("the file's SHA-256 is %s, and the manifest says %s", got, want)
	}
	return err
}

type downloaded struct {
	value stage.Value
	err   error
}

// downloadAll gets each remote file once, however many texts are cut from it.
func downloadAll(ctx context.Context, files stage.Reader, listings []listing) map[remote]*downloaded {
	downloads := map[remote]*downloaded{}
	var group errgroup.Group
	group.SetLimit(downloadsAtOnce)
	for _, l := range listings {
		if l.file != "" || downloads[l.remote] != nil {
			continue
		}
		result := &downloaded{}
		downloads[l.remote] = result
		group.Go(func() error {
			result.value, result.err = l.remote.get(ctx, files)
			return nil
		})
	}
	_ = group.Wait() // Each download's error is reported on the items that need it.
	return downloads
}
