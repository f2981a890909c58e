#!/usr/bin/env bash
# What a newcomer does with a fresh clone. Later steps use bin/flow.
make run
make test
