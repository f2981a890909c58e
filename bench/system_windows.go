package main

import "os"

// The benchmarks run Unix commands. These only let the module build.

func peakMemory(*os.ProcessState) int64 { return 0 }

func syncDisks() {}
