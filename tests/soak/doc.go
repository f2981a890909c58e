// Package soak does harm to runs of flow and to their store, and wants the
// right bytes from one more run. `go test` runs a short form, and `make soak` the long one.
package soak
