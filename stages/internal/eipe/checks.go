package eipe

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/internal/outline"
)

// taskTalk matches what a model says about its task. It knows only English. The phrases that a narrator might also
// use count only at the start of a line, where a character's speech would begin with a quotation mark.
var taskTalk = sync.OnceValue(func() *regexp.Regexp {
	const work = `(story|passage|continuation|outline|plan|version|draft|scene|paragraph|section|text|talk)`
	return regexp.MustCompile(`(?im)` + strings.Join([]string{
		`^[*_( -]*([^"“\n]{0,40}[.!,] )?(here['’]s|here is|below is) (the|a|an|my|your) [^\n.]{0,40}\b` + work + `\b[^\n.]*:`,
		`^[*_( -]*(i['’]m ready when you are|i hope (this|that) (helps|meets)|let me know if you|would you like me to)`,
		`^[*_( -]*(i['’]m sorry|i apologi[sz]e), but (i can|as an|the (text|passage|prompt))`,
		`^[*_( -]*(this|the (next|last|first|above)) (passage|outline|continuation) (is|should|will|must|covers)\b`,
		`^(a|the) writer (could |can )?begins? (a|the|their) story\b|\boutline one section\b|\bthe premise is a\b`,
		`^(reply|heading|premise|outline):?$`,
		`\bas an ai (language model|assistant)\b|\bword count\b|\bpassage \d+ of \d+|\[(done|now)\]`,
	}, "|"))
})

// headingLine matches a line of prose that is only a title or a label, such as "## The Key" or "Scene 2:".
var headingLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^(#{1,6} .*|\*\*[^*\n]{1,80}\*\*:?|title: .*|(scene|passage|part|section) \d+( of \d+)?(:.{0,60})?) *$\n*`)
})

// withoutHeadings drops the titles and labels that a model puts in prose although it was told not to.
func withoutHeadings(prose string) string {
	return strings.TrimSpace(headingLine().ReplaceAllString(prose, ""))
}

// closingRemark matches a last paragraph that is about the story and no part of it, or the rule above one. A narrator
// may also say "This is the story of", so that counts only below a rule.
var closingRemark = sync.OnceValue(func() *regexp.Regexp {
	const rule = `[-*_][-*_ ]{2,}`
	return regexp.MustCompile(`(?i)\n[*_( ]*(` + strings.Join([]string{
		rule,
		rule + `\s+this is (the|a) story .*`,
		`the end[.!*_) ]*`,
		`(author['’]s )?note[*_]*:.*`,
		`(the|this) story (ends with|concludes|continues|follows|explores|(is|was|has been|had been) written)\b.*`,
	}, "|") + `)$`)
})

// withoutClosingRemarks drops the remarks that a model adds after a story.
func withoutClosingRemarks(prose string) string {
	for {
		remark := closingRemark().FindStringIndex(prose)
		if remark == nil {
			return prose
		}
		prose = strings.TrimSpace(prose[:remark[0]])
	}
}

// overlap is the share of a text's three-word sequences that also occur in source. A shorter text is one sequence.
func overlap(source, prose string) float64 {
	within, words := " "+normalise(source)+" ", terms(prose)
	run := min(3, len(words))
	found := 0
	for i := 0; run > 0 && i+run <= len(words); i++ {
		if strings.Contains(within, " "+strings.Join(words[i:i+run], " ")+" ") {
			found++
		}
	}
	return float64(found) / float64(len(words)-run+1)
}

// copyThreshold is the overlap above which a sentence counts as a copy.
const copyThreshold = 0.7

// checkNodes rejects a plan that talks about the task, or takes its nodes from the instructions. It also rejects one
// in which a quarter of the nodes repeat earlier ones or come from the demonstrations.
func checkNodes(plan *outline.Plan, instructions, demonstrations string) error {
	lines := plan.Lines()
	var earlier []string
	repeated, copied := 0, 0
	for _, line := range lines {
		if taskTalk().MatchString(line.Text) {
			return errors.New("it talks about the task")
		}
		words := len(terms(line.Text))
		if slices.ContainsFunc(earlier, func(other string) bool {
			return normalise(other) == normalise(line.Text) || words > 4 && overlap(other, line.Text) > copyThreshold
		}) {
			repeated++
		}
		// Headings such as "The ending" may well recur in plans on different topics.
		if words > 3 && overlap(demonstrations, line.Text) > copyThreshold {
			copied++
		}
		earlier = append(earlier, line.Text)
	}
	switch {
	case len(lines) < 2 || 4*repeated >= len(lines):
		return errors.New("its nodes are empty or repeat each other")
	case 4*copied >= len(lines):
		return errors.New("it copies the plan for another topic")
	case mostlyRepeats(joinLines(earlier), instructions):
		return errors.New("its nodes repeat the instructions")
	}
	return nil
}

// instructionsIn returns a prompt without its subjects, such as the text or topic that it is about.
func instructionsIn(prompt string, subjects ...string) string {
	for _, subject := range subjects {
		if subject = strings.TrimSpace(subject); subject != "" {
			prompt = strings.ReplaceAll(prompt, subject, "\n")
		}
	}
	return prompt
}

// mostlyRepeats reports whether most of a reply's longer words come from the instructions.
func mostlyRepeats(reply, instructions string) bool {
	const shortest = 4
	known, all, echoed := terms(instructions), 0, 0
	for _, term := range terms(reply) {
		if len(term) >= shortest {
			all++
			if slices.Contains(known, term) {
				echoed++
			}
		}
	}
	return 2*echoed > all
}

// sharesWords reports whether a passage has n consecutive words of source.
func sharesWords(passage, source string, n int) bool {
	within := " " + normalise(passage) + " "
	for words := terms(source); len(words) >= n; words = words[1:] {
		if strings.Contains(within, " "+strings.Join(words[:n], " ")+" ") {
			return true
		}
	}
	return false
}
