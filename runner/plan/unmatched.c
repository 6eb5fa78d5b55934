// What a request names in vain: tags that no case has, and paths that give no results.
#include "plan/segment.h"

enum { MOST_FILES_LISTED = 10 };

static void refuse_unknown_tags(Plan *plan) {
    const Strings *wanted = &plan->request.tags;
    for (int i = 0; i < wanted->count; i++) {
        if (table_find_text(&plan->tags_by_name, wanted->items[i]))
            continue;
        Suggestion suggestion = {.given = wanted->items[i]};
        for (int known = 0; known < plan->tags.count; known++)
            suggest(&suggestion, plan->tags.items[known]);
        diagnostic_suggest(diagnose(plan->store.diagnostics, (Position){0},
                                    "--tag: no case has the tag \"%s\"", suggestion.given),
                           &suggestion);
    }
}

// False if --impl would not help.
static bool point_to_impl_flag(Plan *plan, const Target *target) {
    const ImplList *known_impls = plan->store.known_impls;
    Text names = {0};
    for (int i = 0; target->unclaimed && i < known_impls->count; i++)
        if (!implementation_is_reference(known_impls->items[i]) &&
            implementation_has(known_impls->items[i], target->unclaimed) &&
            known_impls->items[i]->on_request)
            text_format(&names, "%s%s", names.length ? ", " : "", known_impls->items[i]->name);
    bool has_any = names.length > 0;
    if (has_any)
        diagnostic_hint(diagnose_warning(plan->store.diagnostics, target->unclaimed_at,
                                         "the implementations that have %s run only on request",
                                         target->unclaimed->name),
                        "add --impl with any of: %s", names.data);
    text_free(&names);
    return has_any;
}

static void warn_of_paths(Plan *plan, const Strings *paths, int most, const char *why) {
    Text list = {0};
    for (int i = 0; i < MIN(paths->count, most); i++)
        text_format(&list, "%s%s", i ? ", " : "", paths->items[i]);
    if (paths->count > most)
        text_format(&list, " and %d more", paths->count - most);
    if (paths->count)
        diagnose_warning(plan->store.diagnostics, (Position){0}, "no results from %s: %s",
                         list.data, why);
    text_free(&list);
}

// Flags are meant to leave out some files of a folder, and a list there holds an axis's values.
static void warn_of_idle_files(Plan *plan) {
    Arena *arena = &plan->store.arena;
    Strings caseless = {0}, unclaimed = {0}, unselected = {0};
    for (int i = 0; i < plan->targets.count; i++) {
        const Target *target = plan->targets.items[i];
        bool is_pointed_to = plan->targets.count == 1 && point_to_impl_flag(plan, target);
        if (target->has_selected || is_pointed_to ||
            (!target->is_named && (target->has_unselected || target->spec.is_list)))
            continue;
        strings_add(target->has_unselected        ? &unselected
                    : target->spec.template_count ? &unclaimed
                                                  : &caseless,
                    arena, target->spec.path);
    }
    const Strings *folders = &plan->targets.empty_folders;
    warn_of_paths(plan, folders, folders->count, "there is no .yaml or .yml file");
    warn_of_paths(plan, &caseless, caseless.count, "there is no case");
    if (plan->request.is_for_a_run)
        warn_of_paths(plan, &unclaimed, unclaimed.count,
                      "no implementation runs these cases unless --impl or --plugin adds one");
    warn_of_paths(plan, &unselected, MOST_FILES_LISTED, "the flags select none");
}

void plan_report_unmatched(Plan *plan) {
    // After an error, some cases have not been read.
    if (plan->store.diagnostics->raised || !plan->request.targets.count)
        return;
    refuse_unknown_tags(plan);
    if (!plan->store.diagnostics->raised)
        warn_of_idle_files(plan);
}
