#include "lane/crew.h"

#include <signal.h>

static const Attr *process_options(const Crew *crew, const Implementation *implementation,
                                   const Attr *options, Arena *arena) {
    const Attr *kept =
        attrs_with(arena, NULL, attr_of_ints(arena, "threads", &crew->threads, 1, false));
    for (const Attr *option = options; option; option = option->next) {
        const OptionDecl *decl = implementation_option(implementation, option->name);
        if (decl && decl->process_wide)
            kept = attrs_with(arena, kept, *option);
    }
    return kept;
}

static Text spell_out(const Attr *options) {
    Text key = {0};
    for (; options; options = options->next) {
        text_add(&key, options->name);
        text_add(&key, "=");
        attr_add_value(&key, options);
        text_add(&key, "\n");
    }
    return key;
}

static void dismiss(CrewMember *member) {
    remote_free(&member->remote);
    text_free(&member->key);
    *member = (CrewMember){0};
}

// The member with this key, or else the one that has been idle the longest.
static CrewMember *find_place(Crew *crew, const Implementation *implementation, const Text *key) {
    CrewMember *idlest = crew->members;
    for (CrewMember *member = crew->members; member < crew->members + CREW_SIZE; member++) {
        if (member->remote.implementation == implementation &&
            strcmp(text_string(&member->key), text_string(key)) == 0)
            return member;
        if (member->last_used < idlest->last_used)
            idlest = member;
    }
    dismiss(idlest);
    idlest->remote.implementation = implementation;
    text_add(&idlest->key, text_string(key));
    return idlest;
}

Remote *crew_worker(Crew *crew, const Implementation *implementation, const Attr *options,
                    Arena *arena) {
    const Attr *process_wide = process_options(crew, implementation, options, arena);
    Text key = spell_out(process_wide);
    CrewMember *member = find_place(crew, implementation, &key);
    text_free(&key);
    member->last_used = ++crew->uses;
    Remote *remote = &member->remote;
    if (!remote->channel && remote->greeting.readiness == WORKER_READY)
        remote_start(remote, process_wide);
    return remote;
}

void crew_signal_others(const Crew *crew, const Remote *spared, int number) {
    for (const CrewMember *member = crew->members; member < crew->members + CREW_SIZE; member++)
        if (&member->remote != spared && member->remote.process > 0)
            kill(member->remote.process, number);
}

void crew_free(Crew *crew) {
    for (int i = 0; i < CREW_SIZE; i++)
        dismiss(&crew->members[i]);
}
