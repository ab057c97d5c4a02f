#include "tools/belay/run.h"

#include "tools/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The last two are the shell's. */
enum {
    EXIT_FINDINGS = 66,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

static const int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

noreturn void run_command(char **command)
{
    execvp(command[0], command);
    die(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s", command[0],
        strerror(errno));
}

/* Descendants reach the file through this process, so it outlives any closing of descriptors. */
static int open_findings(void)
{
    int fd = memfd_create("belay-findings", MFD_CLOEXEC);
    if (fd < 0)
        die(EXIT_FAILURE, "cannot create the file for findings: %s", strerror(errno));
    char *path = format_text("/proc/%d/fd/%d", getpid(), fd);
    set_variable(OPTIONS_FINDINGS_VARIABLE, path);
    free(path);
    return fd;
}

struct errors {
    size_t all, of_command;
};

/* Each is a line that starts with its process. An enclosing `belay check` must hear of them too. */
static struct errors collect_errors(int findings, pid_t command, const char *outer_path)
{
    struct errors errors = {0};
    FILE *lines = fdopen(findings, "r");
    if (!lines)
        die(EXIT_FAILURE, "cannot read the findings: %s", strerror(errno));
    int outer = outer_path ? open(outer_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    for (char line[128]; fgets(line, sizeof line, lines); errors.all++) {
        errors.of_command += strtol(line, NULL, 10) == command;
        if (outer >= 0 && write(outer, line, strlen(line)) < 0)
            die(EXIT_FINDINGS, "cannot pass the findings on to %s: %s", outer_path,
                strerror(errno));
    }
    return errors;
}

/* Blocks `awaited` here, and starts the command with the signal state that this process had. */
static pid_t spawn(char **command, const sigset_t *awaited)
{
    sigset_t old_mask;
    sigprocmask(SIG_BLOCK, awaited, &old_mask);
    sighandler_t old_handler = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        die(EXIT_CANNOT_RUN, "cannot start %s: %s", command[0], strerror(errno));
    if (child > 0)
        return child;

    /* SIGKILL is the one signal that the parent cannot relay. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    signal(SIGCHLD, old_handler);
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    run_command(command);
}

static int wait_and_relay(pid_t child, const sigset_t *awaited)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* The terminal sends these to the whole group, so the child has had its own. */
        bool from_keyboard = info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        if (!from_keyboard)
            kill(child, number);
    }
    return status;
}

static noreturn void end_by_signal(int number)
{
    /* Any core dump is the child's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    exit(128 + number);
}

noreturn void run_checked(char **command)
{
    const char *outer_findings = getenv(OPTIONS_FINDINGS_VARIABLE);
    int findings = open_findings();

    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < countof(relayed_signals); i++)
        sigaddset(&awaited, relayed_signals[i]);
    pid_t child = spawn(command, &awaited);
    int status = wait_and_relay(child, &awaited);

    struct errors errors = collect_errors(findings, child, outer_findings);
    bool found_error = errors.all > 0;
    /* Otherwise the last count shown could be some process's "no findings", or there is none. */
    bool has_counted_all = errors.of_command == errors.all && WIFEXITED(status) &&
                           WEXITSTATUS(status) == EXIT_FINDINGS;
    if (found_error && !has_counted_all) {
        signal(SIGPIPE, SIG_IGN);
        fprintf(stderr, "belay: %zu error%s in all\n", errors.all, errors.all == 1 ? "" : "s");
    }
    /* A crash is often the error itself, but whoever stops a run expects to see it stopped. */
    if (WIFSIGNALED(status) && (!found_error || sigismember(&awaited, WTERMSIG(status))))
        end_by_signal(WTERMSIG(status));
    exit(found_error ? EXIT_FINDINGS : WEXITSTATUS(status));
}
