#include "result/id.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

// Beyond ASCII: letters, marks and digits of any script, and in a path all that is visible.
static bool is_plain(utf8proc_int32_t code, bool in_path) {
    if (code < 0x80)
        return in_path ? isprint(code) : isalnum(code) || strchr("-_.+~()/", code);
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU &&
           category <= (in_path ? UTF8PROC_CATEGORY_ZS : UTF8PROC_CATEGORY_NO);
}

static void add_encoded(Text *text, const char *string, bool in_path) {
    const char *plain = string;
    while (*string) {
        utf8proc_int32_t code = (unsigned char)*string;
        utf8proc_ssize_t length =
            code < 0x80 ? 1 : utf8proc_iterate((const utf8proc_uint8_t *)string, -1, &code);
        if (length > 0 && is_plain(code, in_path)) {
            string += length;
            continue;
        }
        text_add_bytes(text, plain, (size_t)(string - plain));
        for (utf8proc_ssize_t i = 0; i < MAX(length, 1); i++)
            text_format(text, "%%%02X", (unsigned char)*string++);
        plain = string;
    }
    text_add_bytes(text, plain, (size_t)(string - plain));
}

void id_add_part(Text *text, const char *part) {
    add_encoded(text, part, false);
}

void id_add_path(Text *text, const char *path) {
    add_encoded(text, path, true);
}

void id_add_variant(Text *text, const char *name, const Param *params, int count) {
    id_add_part(text, name);
    for (int i = 0; i < count; i++) {
        text_add(text, i ? "," : "[");
        id_add_part(text, params[i].axis);
        text_add(text, "=");
        id_add_part(text, params[i].label);
    }
    text_add(text, count ? "]" : "");
}

char *id_decode(const char *text, size_t length, Arena *arena) {
    char *decoded = arena_substring(arena, text, length), *out = decoded;
    for (const char *in = decoded; *in; out++) {
        if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out = (char)strtol((char[]){in[1], in[2], 0}, NULL, 16);
            in += 3;
        } else {
            *out = *in++;
        }
    }
    *out = 0;
    return decoded;
}

// A path may hold "::", but nothing after it does.
const char *id_separator(const char *id) {
    const char *last = NULL;
    for (const char *found = strstr(id, "::"); found; found = strstr(found + 1, "::"))
        last = found;
    return last;
}

// Takes the text up to any of `ends`.
static const char *take(const char **text, const char *ends, Arena *arena) {
    size_t length = strcspn(*text, ends);
    *text += length;
    return id_decode(*text - length, length, arena);
}

bool id_parse(const char *text, Arena *arena, IdParts *parts) {
    *parts = (IdParts){.name = take(&text, "[@", arena)};
    parts->has_params = *text == '[';
    for (bool has_more = parts->has_params; has_more; has_more = *text == ',') {
        Param *param = ARENA_PUSH(arena, parts->params, parts->param_count);
        text++;
        param->axis = take(&text, "=,]", arena);
        if (*text != '=')
            return false;
        text++;
        param->label = take(&text, ",]", arena);
    }
    if (parts->has_params && *text++ != ']')
        return false;
    if (*text == '@') {
        text++;
        parts->impl = take(&text, "", arena);
    }
    return !*text && parts->name[0];
}

// The end of the digits that `text` starts with; NULL if there is none.
static const char *past_digits(const char *text) {
    size_t count = strspn(text, "0123456789");
    return count ? text + count : NULL;
}

bool label_is_literal(const char *label) {
    if (strcmp(label, "true") == 0 || strcmp(label, "false") == 0)
        return true;
    const char *rest = label + (*label == '-');
    rest = *rest == '0' ? rest + 1 : past_digits(rest);
    if (rest && *rest == '.')
        rest = past_digits(rest + 1);
    if (rest && (*rest == 'e' || *rest == 'E'))
        rest = past_digits(rest + 1 + (rest[1] == '-' || rest[1] == '+'));
    return rest && !*rest;
}
