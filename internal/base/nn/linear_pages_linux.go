package nn

import "golang.org/x/sys/unix"

// askForHugePages must come before b is first written. If it is refused, b works as it is.
func askForHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
