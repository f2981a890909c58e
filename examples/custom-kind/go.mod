module example.org/myflow

go 1.26.0

require github.com/flow/flow v0.0.0

// flow is installed from a clone.
replace github.com/flow/flow => ../..
