package kernel

import "golang.org/x/sys/cpu"

func vectorSets() []*Set {
	var sets []*Set
	if cpu.X86.HasAVX512F {
		set := avx512()
		set.unsignedInputs = cpu.X86.HasAVX512VNNI
		if !cpu.X86.HasAVX512VNNI {
			set.multiplyInt8 = multiplyInt8AVX2
		}
		sets = append(sets, set)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, avx2())
	}
	return sets
}
