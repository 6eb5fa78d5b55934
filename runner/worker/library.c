#include <dlfcn.h>
#include <link.h>

#include "worker/exports.h"
#include "worker/rebind.h"

bool exports_pack_halves = true;
const bool exports_time_themselves = false;

void *exports_open(const char *path, Arena *arena, Greeting *greeting) {
    int earlier = loaded_count();
    void *module = dlopen(path, RTLD_NOW);
    greeting->message = module ? rebind(module, earlier, arena) : arena_string(arena, dlerror());
    return greeting->message ? NULL : module;
}

const void *exports_find(void *module, const char *symbol) {
    return dlsym(module, symbol);
}

Strings exports_list(void *module, Arena *arena) {
    struct link_map *map;
    dlinfo(module, RTLD_DI_LINKMAP, (void *)&map);
    ElfW(Addr) address = 0, size = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            address = entry->d_un.d_ptr;
        if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    // Whether the loader has relocated the entry depends on the processor.
    if (address < map->l_addr)
        address += map->l_addr;
    const char *table = (const char *)address; // NOLINT(performance-no-int-to-ptr)
    Strings names = {0};
    for (const char *entry = table; entry < table + size; entry += strlen(entry) + 1) {
        // A name that ends another is stored only there, and ASan makes such a one for each.
        for (const char *name = entry; (name = strstr(name, "opspec_")); name++)
            if (!strings_have(&names, name))
                strings_add(&names, arena, name);
    }
    return names;
}
