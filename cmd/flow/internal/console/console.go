// Package console writes flow's terminal output: messages, colours, aligned columns and progress. Start with Stream in
// console.go, and Progress in progress.go.
package console

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/log"
	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/muesli/termenv"
	"golang.org/x/term"
)

// A Stream is standard output or standard error.
type Stream struct {
	File *os.File
	// Terminal streams have a Width, and Color unless NO_COLOR is set.
	Terminal, Color bool
	Width           int

	mu sync.Mutex
	// redirect receives the writes while progress bars are on the screen.
	redirect io.Writer
	// prompting keeps bars off the screen while a question is on it.
	prompting atomic.Bool
	logger    func() *log.Logger
}

// Open returns a Stream for a file, and detects whether the file is a terminal.
func Open(file *os.File) *Stream {
	s := &Stream{File: file, Width: 100}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && os.Getenv("TERM") != "dumb" {
		s.Terminal, s.Width, s.Color = true, width, os.Getenv("NO_COLOR") == ""
	}
	s.logger = sync.OnceValue(s.newLogger)
	return s
}

// newLogger returns a logger that writes to the Stream and not to its file. Given a terminal, the logger would query
// it and might wait for ten seconds.
func (s *Stream) newLogger() *log.Logger {
	logger := log.New(s)
	logger.SetColorProfile(map[bool]termenv.Profile{true: termenv.ANSI, false: termenv.Ascii}[s.Color])
	styles := log.DefaultStyles()
	styles.Levels[log.WarnLevel] = lipgloss.NewStyle().SetString("warning:").Bold(true).Foreground(lipgloss.Color("3"))
	styles.Levels[log.ErrorLevel] = lipgloss.NewStyle().SetString("error:").Bold(true).Foreground(lipgloss.Color("1"))
	logger.SetStyles(styles)
	return logger
}

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.redirect != nil {
		return s.redirect.Write(p)
	}
	return s.File.Write(p)
}

func (s *Stream) redirectTo(to io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.redirect = to
}

// endRedirect blocks writes while clear removes the progress bars, and then sends them to the file again.
func (s *Stream) endRedirect(clear func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear()
	s.redirect = nil
}

// asking keeps the answer to one question from being read as the answer to another.
var asking sync.Mutex

// Confirm asks a question on a terminal. Where nobody can answer, the answer is no.
func (s *Stream) Confirm(question string) bool {
	if !s.Terminal || !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	asking.Lock()
	defer asking.Unlock()
	s.prompting.Store(true)
	defer s.prompting.Store(false)
	time.Sleep(2 * redrawInterval) // lets drawBars take the bars off the screen
	fmt.Fprintf(s, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}

// Printf writes a line.
func (s *Stream) Printf(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// Warnf writes a warning.
func (s *Stream) Warnf(format string, args ...any) { s.log(log.WarnLevel, format, args) }

// Errorf writes an error.
func (s *Stream) Errorf(format string, args ...any) { s.log(log.ErrorLevel, format, args) }

func (s *Stream) log(level log.Level, format string, args []any) {
	first, rest, _ := strings.Cut(Printable(strings.TrimRight(fmt.Sprintf(format, args...), "\n")), "\n")
	s.logger().Log(level, first)
	if rest != "" {
		s.Printf("%s", Indent(rest))
	}
}

// A Style is an ANSI colour or weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Paint styles text, if the stream shows colour.
func (s *Stream) Paint(style Style, text string) string {
	if !s.Color || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Printable escapes control characters, so that text from a script or a model cannot control the terminal.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Indent moves every line of text to the right.
func Indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

// Pad fills text with spaces to a width.
func Pad(text string, width int) string { return runewidth.FillRight(text, width) }

// Widest returns the width of a column that holds the names. It ignores very long names, which overflow the column.
func Widest[T any](all []T, name func(T) string) int {
	const most = 56
	widest := 0
	for _, t := range all {
		if width := runewidth.StringWidth(name(t)); width <= most {
			widest = max(widest, width)
		}
	}
	return widest
}

// Number formats n with separators, as in "12,345".
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count formats a number with a noun, as in "1 task" or "2 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Duration formats d with a precision that suits its length.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return d.Round(time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

// Differing says how many items differ: "3 of 12 items differ".
func Differing(differing, all int, atLeast bool) string {
	text := Number(differing) + " of " + Count(all, "item") + " differ"
	if atLeast {
		return "at least " + text
	}
	return text
}
