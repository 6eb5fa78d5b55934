#include "wire/codec.h"

// No string or list in a spec is longer than the file may be.
enum { LONGEST = 256 << 20 };

void code_bytes(Codec codec, void *data, size_t size) {
    if (codec.arena)
        channel_read(codec.channel, data, size);
    else
        channel_write(codec.channel, data, size);
}

void code_count(Codec codec, int *count, int most) {
    CODE(codec, *count);
    if (codec.arena && (*count < 0 || *count > most)) {
        codec.channel->state = CHANNEL_GARBLED;
        *count = 0;
    }
}

void *code_room(Codec codec, const void *items, int64_t count, size_t item_size) {
    return codec.arena ? arena_alloc(codec.arena, (size_t)count, item_size) : (void *)items;
}

void *code_array(Codec codec, const void *items, int64_t count, size_t item_size) {
    void *room = code_room(codec, items, count, item_size);
    code_bytes(codec, room, (size_t)count * item_size);
    return room;
}

void code_flag(Codec codec, bool *flag) {
    int number = *flag;
    code_count(codec, &number, 1);
    *flag = number;
}

// Memory grows with what arrives, not with what a garbled size promises.
static const char *receive_string(Codec codec, size_t size) {
    Text text = {0};
    while (text.length < size && channel_is_open(codec.channel)) {
        size_t part = MIN(size - text.length, CHANNEL_BUFFER);
        channel_read(codec.channel, text_extend(&text, part), part);
    }
    return text_finish(&text, codec.arena);
}

void code_string(Codec codec, const char **string) {
    int size = !codec.arena && *string ? (int)strlen(*string) + 1 : 0;
    code_count(codec, &size, LONGEST);
    if (codec.arena && size > CHANNEL_BUFFER) {
        *string = receive_string(codec, (size_t)size);
        return;
    }
    char *bytes = size ? code_array(codec, *string, size, 1) : NULL;
    if (codec.arena && bytes)
        bytes[size - 1] = '\0';
    *string = bytes;
}

void code_strings(Codec codec, Strings *strings) {
    int count = strings->count;
    code_count(codec, &count, LONGEST / (int)sizeof(char *));
    if (codec.arena)
        *strings = (Strings){0};
    for (int i = 0; i < count && channel_is_open(codec.channel); i++) {
        const char *item = codec.arena ? NULL : strings->items[i];
        code_string(codec, &item);
        if (codec.arena)
            strings_add(strings, codec.arena, item ? item : "");
    }
}

static void code_attr(Codec codec, Attr *attr) {
    code_string(codec, &attr->name);
    CODE(codec, attr->kind);
    CODE(codec, attr->is_list);
    CODE(codec, attr->count);
    if (attr->kind == OPSPEC_ATTR_INT)
        attr->ints = code_array(codec, attr->ints, attr->count, sizeof *attr->ints);
    if (attr->kind == OPSPEC_ATTR_TEXT)
        code_string(codec, &attr->text);
    else
        attr->reals = code_array(codec, attr->reals, attr->count, sizeof *attr->reals);
}

void code_attrs(Codec codec, const Attr **list) {
    for (const Attr **link = list;;) {
        bool has_more = !codec.arena && *link;
        CODE(codec, has_more);
        if (!has_more)
            return;
        Attr *attr = code_room(codec, *link, 1, sizeof *attr);
        code_attr(codec, attr);
        *link = attr;
        link = &attr->next;
    }
}
