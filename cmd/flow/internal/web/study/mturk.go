package study

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/web/page"
)

// Mechanical Turk shows a study in a frame, and adds workerId, assignmentId, hitId and turkSubmitTo to its link. The
// worker is credited only when a form posts the assignmentId to turkSubmitTo.
const (
	turkOrigins = "https://*.mturk.com"
	// previewID is the assignmentId of a worker who has not accepted the task.
	previewID = "ASSIGNMENT_ID_NOT_AVAILABLE"
)

var turkServers = []string{"https://www.mturk.com", "https://workersandbox.mturk.com"}

func isAssignmentID(id string) bool { return regexp.MustCompile(`^\w{1,64}$`).MatchString(id) }

// allowTurk lets Mechanical Turk, and no other site, frame the pages and receive a form from them.
func allowTurk(next http.Handler) http.Handler {
	policy := strings.Replace(page.Policy, "form-action 'self'", "form-action 'self' "+turkOrigins, 1) +
		"; frame-ancestors " + turkOrigins
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		next.ServeHTTP(w, r)
	})
}

// An assignment is one worker's task on Mechanical Turk. Its ID is empty for any other participant.
type assignment struct{ ID, Server string }

// readAssignment reads a link's assignment. It is not valid if its form would go anywhere but to Mechanical Turk.
func readAssignment(query url.Values) (a assignment, valid bool) {
	// Other services pass an assignmentId too, and expect only the completion code.
	if !query.Has("turkSubmitTo") && query.Get("assignmentId") != previewID {
		return a, true
	}
	a = assignment{ID: query.Get("assignmentId"), Server: strings.TrimSuffix(query.Get("turkSubmitTo"), "/")}
	return a, a.ID == previewID || isAssignmentID(a.ID) && slices.Contains(turkServers, a.Server)
}
