package kernel

// Every 64-bit Arm processor has NEON.
func vectorSets() []*Set { return []*Set{neon()} }
