#!/usr/bin/env bash
# The 92 stories cut from their ebooks, and the examples that need python3.
go test -tags services ./corpus -run TestTheShippedStories
(cd tests && "$FLOW_TESTS" -test.run TestPythonExamples)
python3 examples/survey/scale.py --flow bin/flow
