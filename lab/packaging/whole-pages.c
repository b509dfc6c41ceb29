// Preloaded into the API server, so that its heap lies in long runs of the node's memory.
//
// User-Mode Linux needs a mapping on this machine for each run, and a process may have 65,530 of those. Pages that
// arrive one fault at a time make a run of two on average, so at about 400 MB the API server would spin on a fault.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

__attribute__((constructor)) static void whole_pages(void) {
    // Each new piece of heap is filled at once, in order.
    mlockall(MCL_FUTURE);

    // And none is given back: madvise succeeds, and does nothing.
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}
