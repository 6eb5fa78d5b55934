#include "cli/cli.h"
#include "lane/workers.h"

static void add_fact(Text *line, const char *fact) {
    if (fact)
        text_format(line, ", %s", fact);
}

static void add_state(Text *line, const Implementation *implementation) {
    WorkerProcess worker = {.implementation = implementation};
    if (!implementation_is_reference(implementation))
        worker_start(&worker, NULL);
    const Greeting *greeting = &worker.greeting;
    if (greeting->readiness == WORKER_READY) {
        text_add(line, "available");
        if (greeting->version)
            text_format(line, ", version %s", greeting->version);
        add_fact(line, greeting->isa);
        add_fact(line, greeting->hardware);
        add_fact(line, implementation->emulated ? "emulated" : NULL);
        add_fact(line, implementation->on_request ? "runs only when named" : NULL);
    } else {
        text_format(line, "unavailable: %s", greeting->message);
    }
    worker_free(&worker);
}

static void add_options(Text *text, const OptionDecl *options, const char *indent) {
    for (; options && options->attr.name; options++)
        text_format(text, "%soption %s: %s\n", indent, options->attr.name, options->attr.help);
}

int command_impls(Session *session) {
    static const char indent[] = "                  ";
    if (!session_load_plugins(session))
        return EXIT_BAD_INPUT;
    Text text = {0}, visible = {0};
    for (int i = 0; i < session->known_impls.count; i++) {
        const Implementation *implementation = session->known_impls.items[i];
        text_format(&text, "%-12s %s  %s\n%s", implementation->name,
                    device_name(implementation->device), implementation->summary, indent);
        add_state(&text, implementation);
        text_add(&text, "\n");
        add_options(&text, implementation->options, indent);
        for (int op = 0; op < implementation->kernels.count; op++)
            text_format(&text, "%shas %s\n", indent, implementation->kernels.items[op]);
    }
    text_add(&text, "\nAll of them know:\n");
    add_options(&text, common_options, "  ");
    text_add(&text, "Those on a GPU also know:\n");
    add_options(&text, gpu_options, "  ");
    text_add_visible(&visible, text.data, text.length);
    text_defuse(&visible);
    fputs(text_finish(&visible, &session->arena), stdout);
    text_free(&text);
    return EXIT_PASSED;
}
