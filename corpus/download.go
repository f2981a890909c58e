package corpus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
)

const (
	mirrorVariable  = "FLOW_MIRROR"
	maxDownload     = 256 << 20
	downloadTimeout = 5 * time.Minute
	attempts        = 3
)

// firstRetry is the wait before the second attempt. Tests shorten it.
var firstRetry = time.Second

// Project Gutenberg keeps its main site for people. It asks programs to use a mirror, and to pause between files.
const gutenbergSite = "https://www.gutenberg.org/cache/epub/"

// Tests change the mirror and the pause. gutenbergTurn is held during a download, and for the pause after it.
var (
	gutenbergMirror = "https://gutenberg.pglaf.org/cache/epub/"
	gutenbergPause  = 2 * time.Second
	gutenbergTurn   = make(chan struct{}, 1)
)

// A remote is a file on the web. ebook is its number at Project Gutenberg, if it has one.
type remote struct {
	url, ebook, sha256 string
	// isTable means that a web page in place of the file is an error.
	isTable bool
}

func isURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

func isSHA256(text string) bool {
	return len(text) == 64 && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// redactURL removes the parts of a URL that may hold a password or a token.
func redactURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "an invalid URL"
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	return parsed.String()
}

// tableURLProblem says why a table cannot be read from its address. It returns "" if it can, or if it is a file.
func tableURLProblem(table string) string {
	if !isURL(table) {
		return ""
	}
	address, err := url.Parse(table)
	if err != nil {
		return "is not a valid URL"
	}
	_, known := tabular.FormatOf(address.Path)
	secret := regexp.MustCompile(`(?i)(^|&)[\w-]*(token|password|secret|signature|sig|api_?key)=`)
	switch {
	case address.User != nil || secret.MatchString(address.RawQuery):
		return "holds a login or a token, which the lock would publish; download the table, and give its path"
	case !known:
		return "must end in the file's extension, such as .csv, before any ?; or download the table, and give its path"
	}
	return ""
}

// isWebPage reports whether a server sent a page, as it does for a file's preview or to ask for a login.
func isWebPage(data []byte) bool {
	return regexp.MustCompile(`^\x{feff}?\s*(?i:<!doctype html|<html[\s>])`).Match(data)
}

// tableDownload is held while a table is fetched, so that corpora that read the same table download it once.
var tableDownload sync.Mutex

// tableFile returns the corpus's table, from the disk or the web, and its name for messages.
func (c *Corpus) tableFile(ctx context.Context, files stage.Reader) (name string, file stage.Value, err error) {
	if !isURL(c.Table) {
		name = onDisk(files.Dir(), c.Table)
		file, err = files.Snapshot(name)
		return name, file, namedAsTyped(err, c.Table)
	}
	tableDownload.Lock()
	defer tableDownload.Unlock()
	file, err = remote{url: c.Table, sha256: strings.ToLower(c.SHA256), isTable: true}.get(ctx, files)
	return redactURL(c.Table), file, err
}

// get returns the file. It downloads the file only if the store does not have it.
func (r remote) get(ctx context.Context, files stage.Reader) (stage.Value, error) {
	name := "sha256:" + r.sha256
	if r.sha256 == "" {
		name = "url:" + hexSHA256([]byte(r.url))
	}
	return files.Download(name, func() ([]byte, error) {
		data, from, err := r.fetch(ctx, files.Offline())
		if err != nil {
			return nil, err
		}
		switch got := hexSHA256(data); {
		case r.isTable && isWebPage(data):
			return nil, fmt.Errorf("%s is a web page, not a table; use the address of the raw file", from)
		case r.sha256 == "":
			files.Warn("%s has no checksum, so others may get another file; set sha256 to %s", from, got)
		case got != r.sha256:
			return nil, fmt.Errorf("%s has the SHA-256 %s, and should have %s; it is another edition, or damaged",
				from, got, r.sha256)
		}
		return data, nil
	})
}

// fetch reads the file from FLOW_MIRROR, or else downloads it. A mirror must have every ebook. It may have any other
// file that a checksum identifies. from names where fetch looked.
func (r remote) fetch(ctx context.Context, offline bool) (data []byte, from string, err error) {
	address, hint, mirror := r.url, "", os.Getenv(mirrorVariable)
	if r.ebook == "" && r.sha256 != "" {
		file := path.Base(redactURL(r.url))
		hint = fmt.Sprintf("; or set %s to a folder that holds the same %s", mirrorVariable, file)
		if mirror != "" && !isURL(mirror) {
			from = filepath.Join(mirror, file)
			if data, err = os.ReadFile(from); err == nil && hexSHA256(data) == r.sha256 {
				return data, from, nil
			}
		}
	}
	if r.ebook != "" {
		file := "pg" + r.ebook + ".txt"
		switch {
		case mirror == "":
			hint = fmt.Sprintf("; or set %s to a folder or URL that holds %s", mirrorVariable, file)
		case isURL(mirror):
			address = strings.TrimSuffix(mirror, "/") + "/" + file
		default:
			from = filepath.Join(mirror, file)
			if data, err = os.ReadFile(from); err != nil {
				err = fmt.Errorf("%s: %w", mirrorVariable, err)
			}
			return data, from, err
		}
	}
	// The store knows an ebook by its address on the main site, so only the request is changed.
	file, fromGutenberg := strings.CutPrefix(address, gutenbergSite)
	if fromGutenberg {
		address = gutenbergMirror + file
	}
	from = redactURL(address)
	if offline {
		return nil, from, fmt.Errorf("%s has not been downloaded yet: run once without --offline%s", from, hint)
	}
	if fromGutenberg {
		select {
		case gutenbergTurn <- struct{}{}:
			defer func() { time.AfterFunc(gutenbergPause, func() { <-gutenbergTurn }) }()
		case <-ctx.Done():
			return nil, from, ctx.Err()
		}
	}
	if data, err = download(ctx, address); err != nil {
		err = fmt.Errorf("downloading %s: %w; try again%s", from, err, hint)
	}
	return data, from, err
}

// download fetches a URL, and retries temporary failures with exponential backoff.
func download(ctx context.Context, address string) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		data, temporary, err := request(ctx, address)
		if err == nil || !temporary || attempt == attempts {
			return data, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(firstRetry << (attempt - 1)):
		}
	}
}

// request makes one download attempt, and reports whether a failure is temporary.
func request(ctx context.Context, address string) (data []byte, temporary bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, false, errors.Unwrap(err)
	}
	get.Header.Set("User-Agent", "flow")
	response, err := http.DefaultClient.Do(get)
	if err != nil {
		netErr, _ := errors.AsType[*net.OpError](err)
		unreachable := netErr != nil && netErr.Op == "dial"
		return nil, !unreachable && ctx.Err() == nil, errors.Unwrap(err) // the wrapping quotes the whole URL
	}
	defer response.Body.Close()
	if status := response.StatusCode; status != http.StatusOK {
		return nil, status == http.StatusTooManyRequests || status >= 500,
			fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	}
	if response.ContentLength <= maxDownload {
		data, err = io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
		if len(data) <= maxDownload {
			return data, ctx.Err() == nil, err
		}
	}
	return nil, false, fmt.Errorf("it is over the limit of %d MiB", maxDownload>>20)
}
