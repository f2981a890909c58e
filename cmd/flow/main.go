// Command flow runs experiments that are written as HCL files.
package main

import "github.com/flow/flow/cmd/flow/cli"

func main() { cli.Main() }
