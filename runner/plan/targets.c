#include "plan/targets.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "result/id.h"
#include "spec/names.h"
#include "spec/paths.h"

typedef struct Gatherer {
    Store *store;
    Targets targets;
    Table by_file; // device and inode
} Gatherer;

#define REJECT_ARGUMENT(store, ...) diagnose((store)->diagnostics, (Position){0}, __VA_ARGS__)

// `status` is NULL for standard input.
static Target *add_file(Gatherer *gatherer, const char *path, const struct stat *status) {
    Store *store = gatherer->store;
    uint64_t key[] = {status ? status->st_dev : 0, status ? status->st_ino : 0};
    Target *target = table_find(&gatherer->by_file, key, sizeof key);
    if (target)
        return target;
    target = ARENA_NEW(&store->arena, Target, 1);
    *table_place(&gatherer->by_file, &store->arena, key, sizeof key) = target;
    *ARENA_PUSH(&store->arena, gatherer->targets.items, gatherer->targets.count) = target;
    spec_read(store, status ? path_shown(store, path) : "-", &target->spec);
    return target;
}

// Hidden files and folders are left out, and links are followed, but not in circles.
static Strings find_specs(Store *store, const char *folder) {
    Strings paths = {0};
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        out_of_memory();
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        int kind = entry->fts_info;
        bool is_spec =
            path_ends_with(entry->fts_name, ".yaml") || path_ends_with(entry->fts_name, ".yml");
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR)
            REJECT_ARGUMENT(store, "cannot read %s: %s", entry->fts_path,
                            strerror(entry->fts_errno));
        else if (is_spec && kind != FTS_D && kind != FTS_DP && kind != FTS_DC)
            strings_add(&paths, &store->arena, arena_string(&store->arena, entry->fts_path));
    }
    fts_close(walk);
    return paths;
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_folder(Gatherer *gatherer, const char *folder) {
    Strings paths = find_specs(gatherer->store, folder);
    if (paths.count)
        qsort((void *)paths.items, (size_t)paths.count, sizeof *paths.items, compare_paths);
    else
        strings_add(&gatherer->targets.empty_folders, &gatherer->store->arena, folder);
    for (int i = 0; i < paths.count; i++) {
        struct stat status;
        if (stat(paths.items[i], &status) == 0)
            add_file(gatherer, paths.items[i], &status)->is_whole = true;
        else
            REJECT_ARGUMENT(gatherer->store, "cannot read %s: %s", paths.items[i], strerror(errno));
    }
}

static const Template *find_case(Store *store, const Spec *spec, const char *name) {
    const Template *template = table_find_text(&spec->by_name, name);
    if (template || spec->is_broken)
        return template;
    Suggestion suggestion = {.given = name};
    for (int i = 0; i < spec->template_count; i++)
        suggest(&suggestion, spec->templates[i]->name);
    diagnostic_suggest(REJECT_ARGUMENT(store, "%s has no case \"%s\"", spec->path, name),
                       &suggestion);
    return NULL;
}

static bool choose(Store *store, const char *id, const Param *param, Combination *combination) {
    const Matrix *matrix = combination->matrix;
    const Axis *axis = matrix_find(matrix, param->axis, strlen(param->axis));
    if (!axis) {
        Suggestion suggestion = {.given = param->axis};
        matrix_suggest(matrix, &suggestion);
        diagnostic_suggest(
            REJECT_ARGUMENT(store, "%s: the case has no axis \"%s\"", id, param->axis),
            &suggestion);
        return false;
    }
    int64_t choice = combination->choices[axis - matrix->axes] = axis_find(axis, param->label);
    if (choice >= 0)
        return true;
    Suggestion suggestion = {.given = param->label};
    for (int64_t i = 0; !axis->is_range && i < axis->count; i++)
        suggest(&suggestion, axis->labels[i]);
    diagnostic_suggest(REJECT_ARGUMENT(store, "%s: the axis \"%s\" has no value \"%s\"", id,
                                       param->axis, param->label),
                       &suggestion);
    return false;
}

static bool find_combination(Store *store, const Template *template, const IdParts *parts,
                             Pick *pick) {
    const Matrix *matrix = &template->matrix;
    Combination combination = {matrix, ARENA_NEW(&store->arena, int64_t, matrix->axis_count)};
    for (int i = 0; i < matrix->axis_count; i++)
        combination.choices[i] = -1;
    for (int i = 0; i < parts->param_count; i++)
        if (!choose(store, pick->id, &parts->params[i], &combination))
            return false;
    pick->combination = 0;
    for (int i = 0; i < matrix->axis_count; i++) {
        if (combination.choices[i] < 0 || parts->param_count > matrix->axis_count) {
            diagnostic_hint(REJECT_ARGUMENT(store, "%s must give each axis once", pick->id),
                            "to select by some of them, use -k");
            return false;
        }
        pick->combination = pick->combination * matrix->axes[i].count + combination.choices[i];
    }
    if (template_keeps(template, store, &combination))
        return true;
    REJECT_ARGUMENT(store, "%s names a combination that the case leaves out", pick->id);
    return false;
}

static void add_pick(Store *store, Target *target, const char *id, const char *selector) {
    IdParts parts;
    if (!id_parse(selector, &store->arena, &parts)) {
        diagnostic_hint(REJECT_ARGUMENT(store, "%s is not a result id", id),
                        "one looks like FILE::CASE[AXIS=VALUE,...]@IMPL");
        return;
    }
    const Template *template = find_case(store, &target->spec, parts.name);
    Pick pick = {.combination = EVERY_COMBINATION, .id = id};
    if (parts.impl)
        pick.impl =
            implementation_named(store, &(Node){.kind = NODE_SCALAR, .text = parts.impl}, NULL);
    if (!template || template->is_broken || (parts.impl && !pick.impl) ||
        (parts.has_params && !find_combination(store, template, &parts, &pick)))
        return;
    void **place = table_place_text(&target->picks, &store->arena, template->name);
    Picks *picks = *place = *place ? *place : ARENA_NEW(&store->arena, Picks, 1);
    *ARENA_PUSH(&store->arena, picks->items, picks->count) = pick;
}

static void add_argument(Gatherer *gatherer, const char *argument) {
    Store *store = gatherer->store;
    struct stat status;
    const char *separator = stat(argument, &status) == 0 ? NULL : id_separator(argument);
    size_t length = separator ? (size_t)(separator - argument) : strlen(argument);
    const char *path = arena_substring(&store->arena, argument, length);
    bool is_piped = strcmp(path, "-") == 0;
    if (!is_piped && stat(path, &status) != 0) {
        path = id_decode(argument, length, &store->arena);
        if (stat(path, &status) != 0) {
            REJECT_ARGUMENT(store, "cannot read %s: %s", path, strerror(errno));
            return;
        }
    }
    if (!is_piped && !separator && S_ISDIR(status.st_mode)) {
        add_folder(gatherer, path);
        return;
    }
    Target *target = add_file(gatherer, path, is_piped ? NULL : &status);
    target->is_named = true;
    if (separator)
        add_pick(store, target, argument, separator + 2);
    else
        target->is_whole = true;
}

Targets targets_read(Store *store, const Strings *arguments) {
    Gatherer gatherer = {.store = store};
    for (int i = 0; i < arguments->count; i++)
        add_argument(&gatherer, arguments->items[i]);
    return gatherer.targets;
}
