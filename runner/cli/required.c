#include "cli/required.h"

#include "result/id.h"

static void check_names(Session *session, const char *flag, const Strings *names,
                        bool takes_builtin) {
    for (int i = 0; i < names->count; i++) {
        const Implementation *named = impl_list_find(&session->known_impls, names->items[i]);
        if (named && (named->plugin || takes_builtin))
            continue;
        Suggestion suggestion = {.given = names->items[i]};
        for (int known = 0; known < session->known_impls.count; known++)
            if (session->known_impls.items[known]->plugin || takes_builtin)
                suggest(&suggestion, session->known_impls.items[known]->name);
        diagnostic_suggest(diagnose(&session->diagnostics, COMMAND_LINE,
                                    "%s: there is no %s \"%s\"", flag,
                                    takes_builtin ? "implementation" : "plug-in", suggestion.given),
                           &suggestion);
    }
}

void session_check_required(Session *session) {
    const Flags *flags = &session->flags;
    check_names(session, "--require", &flags->required, true);
    check_names(session, "--optional", &flags->optional, false);
    for (int i = 0; i < flags->optional.count; i++)
        if (strings_have(&flags->required, flags->optional.items[i]))
            diagnose(&session->diagnostics, COMMAND_LINE, "--require and --optional both name %s",
                     flags->optional.items[i]);
}

// Whether the command names results, as a `rerun` and --failed do. It then carries all the plug-ins
// of the first run, whether or not these results need them.
static bool repeats_results(const Session *session) {
    const Strings *targets = &session->flags.request.targets;
    for (int i = 0; i < targets->count && !session->flags.failed; i++) {
        const char *separator = id_separator(targets->items[i]);
        if (!separator || !strchr(separator, '@'))
            return false;
    }
    return true;
}

Strings session_required_plugins(Session *session) {
    Strings names = {0};
    bool takes_all = !repeats_results(session);
    for (int i = 0; i < session->known_impls.count; i++) {
        const Implementation *each = session->known_impls.items[i];
        if (each->plugin && !strings_have(&session->flags.optional, each->name) &&
            (takes_all || plan_uses(session->plan, each) ||
             plan_compares_with(session->plan, each)))
            strings_add(&names, &session->arena, each->name);
    }
    return names;
}
