#include "cli/kernel_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "operator/implementation.h"

// Any other word may make it another operator, as in add_bias or split_heads.
static const char usual_words[] =
    "forward|fwd|kernel|impl|op|fn|func|launch|launcher|wrapper|my|custom|ref|naive|simple|fast|"
    "opt|optimized|tiled|vec|vectorized|gpu|triton|numpy|np|omp|simd|neon|sve|avx|sse|float|double|"
    "half|@(v|f|fp|bf|i|u|int|uint|float|bfloat|avx|sse)+([0-9])";

static const char *letters_and_digits(const char *name, Arena *arena) {
    char *plain = ARENA_NEW(arena, char, strlen(name) + 1), *end = plain;
    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            *end++ = (char)tolower((unsigned char)*name);
    return plain;
}

// A pattern for any number of those words, and of the built-in implementations' names.
static const char *any_words(Arena *arena) {
    ImplList builtin = impl_list_builtin(arena);
    Text pattern = {0};
    text_add(&pattern, "*(");
    for (int i = 0; i < builtin.count; i++)
        text_format(&pattern, "%s|", letters_and_digits(builtin.items[i]->name, arena));
    text_format(&pattern, "%s)", usual_words);
    return text_finish(&pattern, arena);
}

bool is_decorated_name(const char *given, const char *op, bool backward, Arena *arena) {
    const char *name = letters_and_digits(given, arena), *stem = letters_and_digits(op, arena);
    if (!strstr(name, stem))
        return false;
    const char *words = any_words(arena);
    const char *direction = backward ? "@(backward|bwd|grad)" : "";
    const char *pattern = arena_format(arena, "%s%s%s%s%s", words, stem, words, direction, words);
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}
