#include "cli/cli.h"

int command_check(Session *session) {
    if (!session_load_plan(session))
        return EXIT_BAD_INPUT;
    long long count = plan_check(session->plan, &session->diagnostics);
    if (session->diagnostics.raised)
        return EXIT_BAD_INPUT;
    printf("no errors; a run would give %lld result%s\n", count, count == 1 ? "" : "s");
    return EXIT_PASSED;
}
