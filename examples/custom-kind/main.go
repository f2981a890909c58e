// Command myflow is flow with one more kind of stage.
package main

import (
	"example.org/myflow/shout"

	"github.com/flow/flow/cmd/flow/cli"
)

func main() { cli.Main(shout.Kind()) }
