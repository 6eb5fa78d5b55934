// Turns each --plugin into an implementation. A worker loads it to say what it holds, so that not
// even its constructors run in this process.
#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

#include "base/self.h"
#include "cli/cli.h"
#include "cli/compile.h"
#include "cli/kernel_names.h"
#include "cli/lanes.h"

// Each may hold a context on a GPU.
enum { MOST_AT_ONCE = 8 };

static const char backward_suffix[] = "_backward";

static Diagnostic *refuse(Session *session, const Implementation *plugin, const char *why) {
    return diagnose(&session->diagnostics, COMMAND_LINE, "plug-in %s: %s", plugin->plugin, why);
}

static void refuse_empty(Session *session, const Implementation *plugin) {
    Diagnostic *error =
        refuse(session, plugin,
               plugin->kernels.count ? "it defines no operator, and no custom one of these specs"
                                     : "it defines no operator");
    diagnostic_hint(error, plugin->is_script
                               ? "each needs a function of its name; `opspec ops` lists them"
                               : "each needs an OPSPEC_KERNEL(name, ...) from <opspec/kernel.h>");
}

static void refuse_unloadable(Session *session, const Implementation *plugin, const char *why) {
    Diagnostic *error = refuse(session, plugin, why);
    if (!plugin->is_script && strstr(why, "undefined symbol"))
        diagnostic_hint(error, "#include its source, or name its object or library in LDFLAGS");
}

static const Implementation *find_builder(const Session *session, const char *extension) {
    for (int i = 0; i < session->known_impls.count; i++) {
        const Implementation *builder = session->known_impls.items[i];
        if (builder->compiles && strcmp(builder->compiles, extension) == 0 &&
            builder->emulated == session->flags.emulate)
            return builder;
    }
    return NULL;
}

static Compiled find_library(Session *session, const char *path, const char *extension) {
    Arena *arena = &session->arena;
    const Implementation *builder = find_builder(session, extension);
    if (access(path, R_OK) != 0)
        return (Compiled){.why = strerror(errno)};
    if (strcmp(extension, ".c") == 0)
        return compile_plugin(path, arena);
    if (words_have(".so .py", extension)) // dlopen() searches for a name that has no slash
        return (Compiled){arena_format(arena, "%s%s", path[0] == '/' ? "" : "./", path)};
    if (builder)
        return compile_plugin_with(builder, path, arena);
    return (Compiled){.why = "its name must end in .c, .cu, .py or .so"};
}

static bool is_optional(const Session *session, const Implementation *plugin) {
    return strings_have(&session->flags.optional, plugin->name);
}

static bool lacks_library(const Greeting *greeting) {
    return greeting->readiness == WORKER_UNLOADABLE &&
           strstr(greeting->message, "cannot open shared object file");
}

static void read_contents(Session *session, Implementation *plugin, const Greeting *greeting) {
    if (greeting->on_device)
        plugin->device = DEVICE_GPU;
    plugin->emulated = greeting->emulated;
    if (is_optional(session, plugin) && lacks_library(greeting))
        plugin->is_opaque = true;
    else if (greeting->readiness != WORKER_READY && greeting->readiness != WORKER_UNAVAILABLE)
        refuse_unloadable(session, plugin, greeting->message);
    else if (!greeting->kernels.count && plugin->is_script &&
             greeting->readiness == WORKER_UNAVAILABLE)
        plugin->is_opaque = true;
    else if (!greeting->kernels.count)
        refuse_empty(session, plugin);
    for (int i = 0; i < greeting->kernels.count; i++)
        strings_add(&plugin->kernels, &session->arena,
                    arena_string(&session->arena, greeting->kernels.items[i]));
    for (int i = 0; i < greeting->options.count; i++)
        strings_add(&plugin->plugin_options, &session->arena,
                    arena_string(&session->arena, greeting->options.items[i]));
}

static Implementation *find_plugin(Session *session, const char *path) {
    Arena *arena = &session->arena;
    const char *file = basename(path), *dot = strrchr(file, '.');
    const char *extension = dot && dot > file ? dot : file + strlen(file);
    Implementation *plugin = ARENA_NEW(arena, Implementation, 1);
    *plugin = (Implementation){.name = arena_substring(arena, file, (size_t)(extension - file)),
                               .summary = path,
                               .is_script = strcmp(extension, ".py") == 0,
                               .plugin = path};
    const Implementation *namesake = impl_list_find(&session->known_impls, plugin->name);
    if (namesake && namesake->plugin && strcmp(namesake->plugin, path) == 0)
        return NULL;
    if (namesake || strcasecmp(plugin->name, "none") == 0) {
        refuse(session, plugin,
               arena_format(arena, "it is named after its file, and the name %s is taken",
                            plugin->name));
        return NULL;
    }
    Compiled found = find_library(session, path, extension);
    plugin->module = found.library;
    if (found.lacks_compiler && is_optional(session, plugin)) {
        diagnose_warning(&session->diagnostics, COMMAND_LINE, "plug-in %s is unavailable: %s", path,
                         found.why);
        // Its workers then find no library, as they do for one that lacks a vendor's.
        plugin->module = self_relative(arena, arena_format(arena, "not-compiled/%s", file));
    } else if (!found.library) {
        refuse(session, plugin, found.why);
        return NULL;
    }
    *ARENA_PUSH(arena, session->known_impls.items, session->known_impls.count) = plugin;
    return plugin;
}

// A forked worker is no child of this process, so a lone lane can take it over. One on a GPU is
// ended, since it would hold its context even where the cases ask for another card.
static bool can_serve_the_lane(const Flags *flags, const WorkerProcess *worker) {
    return flags->request.is_for_a_run && flags->lanes == 1 &&
           flags->plugins.count <= MOST_AT_ONCE && worker->fork.control &&
           !worker->greeting.on_device;
}

// With the options that the lanes will most likely give, so that a Python worker there can inherit
// the imports that are made now.
static void read_side_by_side(Session *session, Implementation **plugins, int count) {
    Arena *arena = &session->arena;
    const Flags *flags = &session->flags;
    int64_t threads = threads_of_a_lane(flags->bench ? 1 : flags->lanes ? flags->lanes : INT_MAX);
    set_wait_policy(flags);
    WorkerProcess *workers = ARENA_NEW(arena, WorkerProcess, count);
    for (int i = 0; i < count; i++)
        workers[i].implementation = plugins[i];
    const Attr *options =
        attrs_with(arena, NULL, attr_of_ints(arena, "threads", &threads, 1, false));
    worker_start_each(workers, count, options);
    for (int i = 0; i < count; i++) {
        read_contents(session, plugins[i], &workers[i].greeting);
        if (can_serve_the_lane(flags, &workers[i]))
            workers_adopt(&session->loaded, workers[i], options);
        else
            worker_free(&workers[i]);
    }
}

bool session_load_plugins(Session *session) {
    const Strings *paths = &session->flags.plugins;
    Implementation *plugins[MOST_AT_ONCE];
    for (int i = 0, count = 0; i < paths->count; i++) {
        plugins[count] = find_plugin(session, paths->items[i]);
        count += plugins[count] != NULL;
        if (count == MOST_AT_ONCE || (count && i == paths->count - 1)) {
            read_side_by_side(session, plugins, count);
            count = 0;
        }
    }
    return !session->diagnostics.raised;
}

static const char *without_suffix(Arena *arena, const char *name, const char *suffix) {
    size_t length = strlen(name), cut = strlen(suffix);
    bool has_it = length > cut && strcmp(name + length - cut, suffix) == 0;
    return has_it ? arena_substring(arena, name, length - cut) : name;
}

static bool is_known(Session *session, const char *name) {
    return operator_find(name) ||
           strings_have(plan_operators(session->plan),
                        arena_format(&session->arena, CUSTOM_PREFIX "%s", name));
}

static bool is_kernel_known(Session *session, const Implementation *plugin, const char *kernel) {
    Arena *arena = &session->arena;
    const char *stem = plugin->is_script ? without_suffix(arena, kernel, "_check") : kernel;
    return is_known(session, kernel) || is_known(session, stem) ||
           is_known(session, without_suffix(arena, stem, backward_suffix)) ||
           (plugin->is_script && is_known(session, without_suffix(arena, kernel, "_inputs")));
}

// Offers the kernels for an operator, but for those that the plug-in has under their right names.
static void suggest_kernels(Session *session, const Implementation *plugin, const char *op,
                            Suggestion *suggestion) {
    const char *forward = operator_kernel_name(&(Operator){.name = op});
    const char *names[] = {forward,
                           arena_format(&session->arena, "%s%s", forward, backward_suffix)};
    // A script's round_bf16 or cast_f32 is a helper.
    bool takes_words = !plugin->is_script || !words_have("cast round", op);
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (strings_have(&plugin->kernels, names[i]))
            continue;
        suggest(suggestion, names[i]);
        if (takes_words && is_decorated_name(suggestion->given, forward, i, &session->arena) &&
            (!i || plan_may_go_backward(session->plan, op))) {
            snprintf(suggestion->best, sizeof suggestion->best, "%s", names[i]);
            suggestion->distance = 0;
        }
    }
}

// "_backward" is long enough to make a script's `softmax_forward` or `gemm_backward` look near to
// the gradient of another name.
static bool is_helper(Arena *arena, const Suggestion *suggestion) {
    const char *stem = without_suffix(arena, suggestion->best, backward_suffix);
    const char *start = arena_format(arena, "%s_b", stem);
    return stem != suggestion->best && suggestion->distance > 2 &&
           strncasecmp(suggestion->given, start, strlen(start)) != 0;
}

// An unknown name may be a custom operator of other specs, or a script's helper. It is taken for a
// slip if the plug-in has nothing else, or if it is near a kernel that these specs would miss.
static void check_names(Session *session, const Implementation *plugin) {
    const Strings *used = plan_operators(session->plan);
    bool has_any = plugin->is_opaque;
    for (int i = 0; i < plugin->kernels.count; i++)
        has_any |= is_kernel_known(session, plugin, plugin->kernels.items[i]);
    for (int i = 0; i < plugin->kernels.count; i++) {
        Suggestion suggestion = {.given = plugin->kernels.items[i]};
        if (is_kernel_known(session, plugin, suggestion.given))
            continue;
        for (int op = 0; op < used->count; op++)
            suggest_kernels(session, plugin, used->items[op], &suggestion);
        for (int op = 0; !has_any && operator_at(op); op++)
            suggest_kernels(session, plugin, operator_at(op)->name, &suggestion);
        bool may_be_helper = has_any && plugin->is_script;
        if (!suggestion.best[0] || (has_any && is_helper(&session->arena, &suggestion)))
            continue;
        const char *why =
            arena_format(&session->arena, "there is no operator \"%s\"%s", suggestion.given,
                         may_be_helper ? " (if it is a helper, start its name with _)" : "");
        diagnostic_suggest(refuse(session, plugin, why), &suggestion);
        return;
    }
    if (!has_any)
        refuse_empty(session, plugin);
}

void session_check_plugins(Session *session) {
    // A `rerun` command carries all the plug-ins of its run, but only one of the specs.
    const Strings *targets = &session->flags.request.targets;
    if (!targets->count) // --failed found nothing
        return;
    for (int i = 0; i < targets->count; i++)
        if (strstr(targets->items[i], "::"))
            return;
    for (int i = 0; i < session->known_impls.count; i++)
        if (session->known_impls.items[i]->plugin)
            check_names(session, session->known_impls.items[i]);
}
