// Turns each --plugin into an implementation. A worker loads it to say what it holds, so that not
// even its constructors run in this process.
#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/compile.h"
#include "lane/remote.h"

static const char backward_suffix[] = "_backward";

static Diagnostic *refuse(Session *session, const Implementation *plugin, const char *why) {
    return diagnose(&session->diagnostics, COMMAND_LINE, "plug-in %s: %s", plugin->plugin, why);
}

static const Implementation *find_builder(const Session *session, const char *extension) {
    for (int i = 0; i < session->roster.count; i++) {
        const Implementation *builder = session->roster.items[i];
        if (builder->compiles && strcmp(builder->compiles, extension) == 0 &&
            builder->emulated == session->flags.emulate)
            return builder;
    }
    return NULL;
}

static const char *find_library(Session *session, const char *path, const char *extension,
                                Text *why) {
    Arena *arena = &session->arena;
    const Implementation *builder = find_builder(session, extension);
    if (access(path, R_OK) != 0)
        text_add(why, strerror(errno));
    else if (strcmp(extension, ".c") == 0)
        return compile_plugin(path, arena, why);
    else if (words_have(".so .py", extension)) // dlopen() searches for a name that has no slash
        return arena_format(arena, "%s%s", path[0] == '/' ? "" : "./", path);
    else if (builder)
        return compile_plugin_with(builder, path, arena, why);
    else
        text_add(why, "its name must end in .c, .cu, .py or .so");
    return NULL;
}

static void add_operator(Session *session, Implementation *plugin, const char *kernel) {
    Arena *arena = &session->arena;
    size_t length = strlen(kernel), suffix = strlen(backward_suffix);
    bool is_backward = length > suffix && strcmp(kernel + length - suffix, backward_suffix) == 0;
    const char *name = arena_substring(arena, kernel, is_backward ? length - suffix : length);
    if (operator_find(name)) {
        if (!strings_have(&plugin->operators, name))
            strings_add(&plugin->operators, arena, name);
        return;
    }
    if (plugin->is_script) // its other functions are its own business
        return;
    Suggestion suggestion = {.given = name};
    suggest_operators(&suggestion);
    diagnostic_suggest(
        refuse(session, plugin, arena_format(arena, "there is no operator \"%s\"", name)),
        &suggestion);
}

static void read_contents(Session *session, Implementation *plugin) {
    Remote remote = {.implementation = plugin};
    remote_start(&remote, NULL);
    const Greeting *greeting = &remote.greeting;
    if (greeting->on_device)
        plugin->device = DEVICE_GPU;
    plugin->emulated = greeting->emulated;
    if (greeting->readiness == WORKER_UNLOADABLE || greeting->readiness == WORKER_DEAD)
        refuse(session, plugin, greeting->message);
    else if (!greeting->kernels.count && plugin->is_script &&
             greeting->readiness == WORKER_UNAVAILABLE)
        plugin->is_opaque = true;
    else if (!greeting->kernels.count)
        diagnostic_hint(refuse(session, plugin, "it defines no operator"),
                        "each needs an OPSPEC_KERNEL(name, ...) from <opspec/kernel.h>");
    for (int i = 0; greeting->readiness != WORKER_UNLOADABLE && i < greeting->kernels.count; i++)
        add_operator(session, plugin, greeting->kernels.items[i]);
    for (int i = 0; i < greeting->options.count; i++)
        strings_add(&plugin->plugin_options, &session->arena,
                    arena_string(&session->arena, greeting->options.items[i]));
    remote_free(&remote);
}

static void load_plugin(Session *session, const char *path) {
    Arena *arena = &session->arena;
    const char *file = basename(path), *dot = strrchr(file, '.');
    const char *extension = dot && dot > file ? dot : file + strlen(file);
    Implementation *plugin = ARENA_NEW(arena, Implementation, 1);
    *plugin = (Implementation){.name = arena_substring(arena, file, (size_t)(extension - file)),
                               .summary = path,
                               .is_script = strcmp(extension, ".py") == 0,
                               .plugin = path};
    const Implementation *namesake = roster_find(&session->roster, plugin->name);
    if (namesake && namesake->plugin && strcmp(namesake->plugin, path) == 0)
        return;
    Text why = {0};
    if (namesake || strcasecmp(plugin->name, "none") == 0)
        text_format(&why, "it is named after its file, and the name %s is taken", plugin->name);
    else
        plugin->module = find_library(session, path, extension, &why);
    if (!plugin->module) {
        refuse(session, plugin, text_finish(&why, arena));
        return;
    }
    read_contents(session, plugin);
    *ARENA_PUSH(arena, session->roster.items, session->roster.count) = plugin;
}

bool session_load_plugins(Session *session) {
    for (int i = 0; i < session->flags.plugins.count; i++)
        load_plugin(session, session->flags.plugins.items[i]);
    return !session->diagnostics.raised;
}
