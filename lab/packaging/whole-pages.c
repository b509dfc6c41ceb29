// Starts the API server so that its heap lies in long runs of the node's memory, when WHOLE_PAGES is set.
//
// User-Mode Linux needs a mapping on this machine for each run, and a process may have 65,530 of those. Pages that
// arrive one fault at a time make a run of two on average, so at about 400 MB the API server would spin on a fault.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void to_next_stop(pid_t server) {
    ptrace(PTRACE_SYSCALL, server, 0, 0);
    waitpid(server, NULL, __WALL);
}

// Each new piece of heap is then filled at once, in order. exec undoes mlockall and a static program takes no
// library, so the server's first system call is borrowed for it, and then made again.
static void lock_its_future(pid_t server) {
    struct user_regs_struct first, borrowed;
    waitpid(server, NULL, __WALL);
    to_next_stop(server);  // The end of exec.
    to_next_stop(server);
    ptrace(PTRACE_GETREGS, server, 0, &first);
    borrowed = first;
    borrowed.orig_rax = SYS_mlockall;
    borrowed.rdi = MCL_FUTURE;
    ptrace(PTRACE_SETREGS, server, 0, &borrowed);
    to_next_stop(server);
    first.rax = first.orig_rax;
    first.rip -= 2;
    ptrace(PTRACE_SETREGS, server, 0, &first);
    ptrace(PTRACE_DETACH, server, 0, 0);
}

// madvise succeeds, and does nothing.
static void give_none_back(void) {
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

int main(int count, char **words) {
    int attached[2];
    if (getenv("WHOLE_PAGES") && pipe(attached) == 0) {
        pid_t server = getpid();
        if (fork() == 0) {
            prctl(PR_SET_NAME, "whole-pages");
            long failed = ptrace(PTRACE_SEIZE, server, 0, PTRACE_O_TRACEEXEC);
            close(attached[1]);
            if (!failed) lock_its_future(server);
            _exit(0);
        }
        char none;
        close(attached[1]);
        if (read(attached[0], &none, 1) == 0) give_none_back();
    }
    execv("/usr/bin/kube-apiserver", words);
    return 127;
}
