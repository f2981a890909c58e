package tests

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// website DIR serves a folder at $SITE_URL.
	commands["website"] = func(ts *testscript.TestScript, _ bool, args []string) {
		visits, files := new(atomic.Int64), http.FileServer(http.Dir(ts.MkAbs(args[0])))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			visits.Add(1)
			files.ServeHTTP(w, r)
		}))
		ts.Defer(server.Close)
		ts.Setenv("SITE_URL", server.URL)
		websites.Store(ts, visits)
	}
	// visits N checks that the website has had N requests since they were last counted.
	commands["visits"] = func(ts *testscript.TestScript, _ bool, args []string) {
		visits, _ := websites.Load(ts)
		if got := strconv.FormatInt(visits.(*atomic.Int64).Swap(0), 10); got != args[0] {
			ts.Fatalf("the website had %s requests", got)
		}
	}
}

var websites sync.Map
