package models

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestShortTextsOfSeveralTasksShareABatch(t *testing.T) {
	for _, c := range []struct {
		tasks, bytes, want int
		bad                string
	}{
		{tasks: 1, bytes: 10, want: 1},
		{tasks: 9, bytes: sharedBatchBytes / 4, want: 3},
		{tasks: 3, bytes: sharedBatchBytes, want: 3},
		{tasks: 3, bytes: 10, want: 4, bad: "text 1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var batches sharedBatches
			var runs atomic.Int32
			echo := func(texts []string) (results [][]byte, err error) {
				runs.Add(1)
				for _, text := range texts {
					if text == c.bad {
						return nil, errors.New("bad")
					}
					results = append(results, []byte(strings.ToUpper(text)))
				}
				return results, nil
			}
			var all sync.WaitGroup
			for i := range c.tasks {
				all.Go(func() {
					s, text := &Session{ctx: t.Context(), idle: func() func() { return func() {} }}, fmt.Sprint("text ", i)
					got, err := batches.compute(s, "echo", []string{"a", text}, c.bytes, echo)
					if (err != nil) != (text == c.bad) || err == nil && fmt.Sprintf("%s", got) != fmt.Sprint("[A TEXT ", i, "]") {
						t.Errorf("%+v: task %d got %s, %v", c, i, got, err)
					}
				})
			}
			all.Wait()
			if int(runs.Load()) != c.want {
				t.Errorf("%+v: the model ran %d times", c, runs.Load())
			}
		})
	}
}
