package kernel

import "golang.org/x/sys/cpu"

// Every 64-bit Arm processor has NEON, but the oldest lack its dot product of bytes.
func vectorSets() []*Set {
	set := neon()
	if !cpu.ARM64.HasASIMDDP {
		set.multiplyInt8 = multiplyInt8Go
	}
	return []*Set{set}
}
