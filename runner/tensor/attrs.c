#include "tensor/attrs.h"

#include <assert.h>

Attr attr_of_ints(Arena *arena, const char *name, const int64_t *values, int64_t count,
                  bool is_list) {
    double *reals = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < count; i++)
        reals[i] = (double)values[i];
    return (Attr){.name = name,
                  .kind = OPSPEC_ATTR_INT,
                  .is_list = is_list,
                  .count = count,
                  .ints = arena_copy(arena, values, (size_t)count * sizeof *values),
                  .reals = reals};
}

Attr attr_of_reals(Arena *arena, const char *name, const double *values, int64_t count,
                   bool is_list) {
    return (Attr){.name = name,
                  .kind = OPSPEC_ATTR_REAL,
                  .is_list = is_list,
                  .count = count,
                  .reals = arena_copy(arena, values, (size_t)count * sizeof *values)};
}

Attr attr_of_text(Arena *arena, const char *name, const char *text) {
    return (Attr){.name = name, .kind = OPSPEC_ATTR_TEXT, .text = arena_string(arena, text)};
}

const Attr *attrs_with(Arena *arena, const Attr *list, Attr attr) {
    const Attr *head, **link = &head;
    for (; list && strcmp(list->name, attr.name) != 0; list = list->next) {
        Attr *copy = arena_copy(arena, list, sizeof *list);
        *link = copy;
        link = &copy->next;
    }
    attr.next = list ? list->next : NULL;
    *link = arena_copy(arena, &attr, sizeof attr);
    return head;
}

static const Attr *declared(const Attr *list, const char *name) {
    const Attr *attr = opspec_find(list, name);
    assert(attr && "the operator declares no such attribute, or no default for it");
    return attr;
}

int64_t attrs_int(const Attr *list, const char *name) {
    return declared(list, name)->ints[0];
}

double attrs_real(const Attr *list, const char *name) {
    return declared(list, name)->reals[0];
}

const char *attrs_text(const Attr *list, const char *name) {
    return declared(list, name)->text;
}

bool attrs_text_is(const Attr *list, const char *name, const char *choice) {
    return strcmp(attrs_text(list, name), choice) == 0;
}

void attr_add_value(Text *text, const Attr *attr) {
    text_add(text, attr->is_list ? "[" : "");
    text_add(text, attr->text ? attr->text : "");
    for (int64_t i = 0; i < attr->count; i++) {
        text_add(text, i ? ", " : "");
        if (attr->ints)
            text_format(text, "%lld", (long long)attr->ints[i]);
        else
            text_add_real(text, attr->reals[i]);
    }
    text_add(text, attr->is_list ? "]" : "");
}
