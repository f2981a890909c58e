//go:build unix && !linux

package neural

func preferHugePages([]byte) {}
