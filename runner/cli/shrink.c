#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/stamp.h"
#include "cli/lanes.h"
#include "cli/outputs.h"
#include "shrink/attempt.h"

enum { DEFAULT_BUDGET = 60 };

static const Stamp stamp = {"# `opspec shrink -o` may replace this file until it is edited (", ")"};

typedef struct Search {
    Shrinker shrinker;
    double deadline, last_shown;
    bool shows_progress;
    Output *output; // NULL once it is written
} Search;

static bool should_stop(Shrinker *shrinker) {
    Search *search = (Search *)shrinker;
    double now = clock_now();
    if (search->shows_progress && now - search->last_shown > 0.1) {
        fprintf(stderr, "\r\033[K%lld input elements after %lld tries, %.0f s left",
                (long long)repro_size(&shrinker->best), (long long)shrinker->tries,
                MAX(search->deadline - now, 0));
        search->last_shown = now;
    }
    return interruption() || now > search->deadline;
}

static bool find_failure(Session *session, Shrinker *shrinker) {
    for (int64_t number = 0; number < plan_size(session->plan) && !interruption(); number++) {
        Job job;
        bool has_failed = plan_job(session->plan, number, &shrinker->scratch, &job) &&
                          shrinker_adopt(shrinker, &job);
        arena_reset(&shrinker->scratch);
        if (has_failed)
            return true;
    }
    return false;
}

static bool is_unedited(const Text *old) {
    return stamp_holds(old, stamp);
}

static const OutputKind shrunk_spec = {"-o", "a spec as `opspec shrink` left it", is_unedited,
                                       1 << 30};

static const char *output_path(const Session *session) {
    return session->flags.output ? session->flags.output : "-";
}

static bool save(Session *session, Search *search, Text *spec) {
    if (strcmp(output_path(session), "-") != 0)
        stamp_add(spec, stamp);
    output_write(search->output, spec);
    Text why = {0};
    bool is_written = output_finish(search->output, &why);
    search->output = NULL;
    if (!is_written)
        diagnose(&session->diagnostics, COMMAND_LINE, "%s", text_string(&why));
    text_free(&why);
    return is_written;
}

static int write_result(Session *session, Search *search, long long original_size) {
    Shrinker *shrinker = &search->shrinker;
    bool is_cut_short = should_stop(shrinker);
    fputs(search->shows_progress ? "\r\033[K" : "", stderr);
    if (!shrinker_confirm(shrinker)) {
        fputs("opspec: written out as a spec, the case does not fail the same way. If its failure\n"
              "comes and goes, try again, or add `expect: {repeatable: 20}` to it. One that\n"
              "needs an earlier case in the same process is for `opspec hunt`.\n",
              stderr);
        return EXIT_FAILED;
    }
    Text spec = {0};
    shrinker_write(shrinker, &spec);
    bool is_saved = save(session, search, &spec);
    text_free(&spec);
    if (!is_saved)
        return EXIT_BAD_INPUT;
    fprintf(stderr, "from %lld input elements to %lld in %lld tries%s\n", original_size,
            (long long)repro_size(&shrinker->best), (long long)shrinker->tries,
            is_cut_short ? "; it was cut short, so it may shrink further" : "");
    return EXIT_PASSED;
}

int command_shrink(Session *session) {
    if (!session_load_plan(session))
        return EXIT_BAD_INPUT;
    plan_check(session->plan, &session->diagnostics);
    if (session->diagnostics.raised)
        return EXIT_BAD_INPUT;
    Output *output = session_open_output(session, &shrunk_spec, output_path(session));
    Lane *lane = ARENA_NEW(&session->arena, Lane, 1);
    if (!output || !configure_lane(session, 1, lane)) {
        output_discard(output);
        return EXIT_BAD_INPUT;
    }
    catch_signals(gather_children());

    Search search = {{lane, {.known_impls = &session->known_impls}, should_stop},
                     .shows_progress = isatty(STDERR_FILENO),
                     .output = output};
    int code = EXIT_NOTHING_CHECKED;
    if (find_failure(session, &search.shrinker)) {
        long long size = repro_size(&search.shrinker.best);
        lane->config.seed = search.shrinker.best.seed;
        lane->config.seed_count = 1;
        search.deadline =
            clock_now() + (session->flags.budget > 0 ? session->flags.budget : DEFAULT_BUDGET);
        shrink(&search.shrinker);
        code = write_result(session, &search, size);
    } else if (!interruption()) {
        fputs("opspec: no kernel failed, so there is nothing to shrink\n", stderr);
    }
    output_discard(search.output);
    shrinker_free(&search.shrinker);
    lane_free(lane);
    return interruption() ? EXIT_SIGNALLED + interruption() : code;
}
