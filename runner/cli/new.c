#include "cli/cli.h"
#include "cli/starter.h"

static int print_plugin(Session *session, const Operator *op) {
    const Strings *languages = &session->flags.plugins;
    if (languages->count == 1 && print_starter(op, languages->items[0]))
        return EXIT_PASSED;
    diagnose(&session->diagnostics, COMMAND_LINE, "here --plugin takes one language: c, cu or py");
    return EXIT_BAD_INPUT;
}

int command_new(Session *session) {
    const Operator *op = session_operator(session);
    if (!op)
        return EXIT_BAD_INPUT;
    if (session->flags.plugins.count)
        return print_plugin(session, op);
    printf("# `opspec ops %s` lists its inputs and attributes. Run this with `opspec run FILE`,\n"
           "# and add `--plugin mine.c` to put a kernel of your own under test.\n"
           "opspec: 1\nop: %s\n",
           op->name, op->name);
    // With no kernel that every build has, the reference keeps the spec runnable as it is.
    if (!implementation_has(impl_list_find(&session->known_impls, "cpu"), op)) {
        fputs("implementations: [reference", stdout);
        ImplList builtins = impl_list_builtin(&session->arena);
        for (int i = 0; i < builtins.count; i++)
            if (!builtins.items[i]->on_request && implementation_has(builtins.items[i], op))
                printf(", %s", builtins.items[i]->name);
        puts("]");
    }
    puts("matrix:\n  dtype: [f32, f16, f64]\ndtype: $dtype");
    size_t length = strlen(op->example);
    printf("%s%s", op->example, length && op->example[length - 1] == '\n' ? "" : "\n");
    return EXIT_PASSED;
}
