#!/usr/bin/env bash
# The 92 stories cut from their ebooks, and the examples that need python3.
go test -tags services ./corpus -run TestTheShippedStories
go test -tags services ./tests -run TestPythonExamples
python3 examples/survey/scale.py --flow bin/flow
