package neural

import "golang.org/x/sys/unix"

func preferHugePages(data []byte) { _ = unix.Madvise(data, unix.MADV_HUGEPAGE) }
