#include "textflag.h"

// See libsystem_darwin.go. The same lines serve arm64 and amd64.

TEXT jumpToProcPidinfo<>(SB), NOSPLIT, $0-0
	JMP libc_proc_pidinfo(SB)

GLOBL ·procPidinfo(SB), RODATA, $8
DATA ·procPidinfo(SB)/8, $jumpToProcPidinfo<>(SB)
