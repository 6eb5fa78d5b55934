#include "spec/tree.h"

#include <ctype.h>

#include "spec/slips.h"
#include "spec/syntax.h"

enum {
    MAX_DEPTH = 64,
    MAX_NODES = 10 * 1000 * 1000,
    MAX_KEYS = 10 * 1000, // a map is searched key by key
    MAX_ANCHORS = 1000 * 1000,
    MAX_TAG_DIRECTIVES = 1000,
    SMALL_MAP = 16,
};

// A finished node, and how large it is with its aliases expanded.
typedef struct Anchor {
    Node node;
    int64_t size;
    int height;
    bool is_open;
} Anchor;

typedef struct Frame {
    Node node;
    int64_t size_before;
    int height;
    Anchor *anchor;
} Frame;

typedef struct Builder {
    Store *store;
    SourceText file;
    Arena scratch;
    Table anchors;
    Frame frames[MAX_DEPTH + 1];  // the first is the list of documents
    Text children[MAX_DEPTH + 1]; // of each
    int depth;
    int64_t size;
    int64_t merged; // nodes that "<<" has copied, which nested merges do over and over
    int anchor_count;
} Builder;

static bool refuse(Builder *builder, Position position, const char *message) {
    diagnose(builder->store->diagnostics, position, "%s", message);
    return false;
}

static bool refuse_depth(Builder *builder, Position position) {
    return refuse(builder, position, "the nesting is deeper than the limit of 64 levels");
}

static bool push(Builder *builder, const Node *node, int64_t size, int height) {
    if (builder->depth + height > MAX_DEPTH)
        return refuse_depth(builder, node->position);
    builder->size += size;
    if (builder->anchor_count > MAX_ANCHORS)
        return refuse(builder, node->position,
                      "the file has more than the limit of 1 million anchors");
    if (MAX(builder->size, builder->merged) > MAX_NODES)
        return refuse(builder, node->position,
                      "the file has more than the limit of 10 million nodes, aliases expanded");
    Frame *parent = &builder->frames[builder->depth];
    Text *children = &builder->children[builder->depth];
    if (node_entries(node) > MAX_KEYS ||
        (parent->node.kind == NODE_MAP && children->length == 2 * sizeof *node * MAX_KEYS))
        return refuse(builder, node->position, "the map has more than the limit of 10,000 keys");
    parent->height = MAX(parent->height, height);
    text_add_bytes(children, node, sizeof *node);
    return true;
}

static Anchor *new_anchor(Builder *builder, const yaml_char_t *name) {
    if (!name)
        return NULL;
    Anchor *anchor = ARENA_NEW(&builder->scratch, Anchor, 1);
    anchor->is_open = true;
    builder->anchor_count++;
    *table_place_text(&builder->anchors, &builder->scratch, (const char *)name) = anchor;
    return anchor;
}

static bool check_tag(Builder *builder, const yaml_char_t *tag, Position position) {
    static const char core[] = "tag:yaml.org,2002:";
    const char *name = (const char *)tag;
    if (!name || (strncmp(name, core, strlen(core)) == 0 &&
                  words_have("str int float bool null seq map", name + strlen(core))))
        return true;
    diagnostic_hint(diagnose(builder->store->diagnostics, position, "a spec takes no YAML tags"),
                    "quote text that starts with \"!\"");
    return false;
}

static bool starts_reference(const char *text) {
    unsigned char next = text[0] == '$' ? (unsigned char)text[1] : 0;
    return isalpha(next) || next == '_' || next == '(' || next == '{' || next >= 0x80;
}

static void type_plain_scalar(Node *node) {
    const char *text = node->text;
    if (!text[0] || (strchr("~nN", text[0]) && words_have("~ null Null NULL", text)))
        node->kind = NODE_NULL;
    else if (text[0] == 'T' && words_have("True TRUE", text))
        node->text = "true";
    else if (text[0] == 'F' && words_have("False FALSE", text))
        node->text = "false";
}

static bool add_scalar(Builder *builder, const yaml_event_t *event, Position position) {
    const char *text = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    size_t length = event->data.scalar.length;
    if (!check_tag(builder, event->data.scalar.tag, position))
        return false;
    if (memchr(text, 0, length))
        return refuse(builder, position, "text cannot hold a NUL character");

    size_t escape = strncmp(text, "$$", 2) == 0;
    Node node = {
        .position = position,
        .kind = NODE_SCALAR,
        .text = arena_substring(&builder->store->arena, text + escape, length - escape),
        .is_quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                     (tag && strcmp(tag, YAML_STR_TAG) == 0),
        .has_reference = starts_reference(text),
    };
    if (!node.is_quoted)
        type_plain_scalar(&node);
    int64_t size = scalar_weight(length);
    Anchor *anchor = new_anchor(builder, event->data.scalar.anchor);
    if (anchor)
        *anchor = (Anchor){.node = node, .size = size};
    return push(builder, &node, size, 0);
}

static bool add_alias(Builder *builder, const yaml_event_t *event, Position position) {
    const Anchor *anchor =
        table_find_text(&builder->anchors, (const char *)event->data.alias.anchor);
    if (!anchor)
        return refuse(builder, position, "no anchor of this name comes before, in this document");
    if (anchor->is_open)
        return refuse(builder, position, "this alias stands inside the value that it refers to");
    Node node = anchor->node;
    node.position = position;
    return push(builder, &node, anchor->size, anchor->height);
}

static bool open_collection(Builder *builder, NodeKind kind, const yaml_char_t *anchor,
                            Position position) {
    if (builder->depth == MAX_DEPTH)
        return refuse_depth(builder, position);
    builder->frames[++builder->depth] = (Frame){
        .node = {.position = position, .kind = kind},
        .size_before = builder->size,
        .anchor = new_anchor(builder, anchor),
    };
    return true;
}

// A map in the making.
typedef struct Entries {
    Node *map, *items;
    Table keys; // only for a large one
    Arena *arena;
} Entries;

// Adds an entry, or gives the key of the same name that is already there.
static const Node *add_entry(Entries *entries, const Node *key) {
    Node *end = entries->items + node_children(entries->map);
    void **place = NULL;
    if (entries->arena)
        place = table_place_text(&entries->keys, entries->arena, key->text);
    const Node *earlier = place ? *place : node_find(entries->map, key->text);
    if (earlier)
        return earlier;
    if (place)
        *place = end;
    memcpy(end, key, 2 * sizeof *key);
    entries->map->count++;
    return NULL;
}

static bool is_merge_key(const Node *key) {
    return !key->is_quoted && node_is_word(key, "<<");
}

static bool refuse_bare_key(Store *store, const Entries *entries, const Node *key) {
    const Node *before = entries->map->count ? key - 1 : NULL;
    const char *slip = slip_in_bare_key(key, before);
    if (slip)
        diagnostic_hint(REJECT(store, key, "%s is a key without a value", node_quote(key).text),
                        "%s", slip);
    return slip != NULL;
}

static void add_written_entry(Store *store, Entries *entries, const Node *key) {
    if (key->kind != NODE_SCALAR) {
        diagnostic_hint(REJECT(store, key, "a key must be a name, not %s", node_quote(key).text),
                        "an axis is written $name");
        return;
    }
    if (!key->is_quoted && key[1].kind == NODE_NULL && !key[1].text[0] &&
        refuse_bare_key(store, entries, key))
        return;
    const Node *earlier = add_entry(entries, key);
    if (earlier)
        diagnostic_hint(REJECT(store, key, "duplicate key %s", node_quote(key).text),
                        "first given on line %d", earlier->position.line);
}

// Keys that are written out win over merged ones, and an earlier map over a later one.
static void add_merged_entries(Store *store, Entries *entries, const Node *sources) {
    for (int i = 0; i < MAX(node_length(sources), sources->kind == NODE_NULL); i++) {
        const Node *source = node_item(sources, i);
        if (source->kind != NODE_MAP)
            REJECT(store, source, "\"<<\" merges maps, not %s", node_quote(source).text);
        for (int entry = 0; entry < node_entries(source); entry++)
            add_entry(entries, node_key(source, entry));
    }
}

static void finish_map(Builder *builder, Node *map, const Node *children, size_t count) {
    Store *store = builder->store;
    size_t room = count;
    for (size_t i = 0; i < count; i += 2)
        for (int j = 0; is_merge_key(&children[i]) && j < node_length(&children[i + 1]); j++)
            room += 2 * (size_t)node_entries(node_item(&children[i + 1], j));
    builder->merged += (int64_t)(room - count);

    Arena scratch = {0};
    Entries entries = {.map = map,
                       .items = ARENA_NEW(&store->arena, Node, room),
                       .arena = room / 2 > SMALL_MAP ? &scratch : NULL};
    map->items = entries.items;
    for (size_t i = 0; i < count; i += 2)
        if (!is_merge_key(&children[i]))
            add_written_entry(store, &entries, &children[i]);
    for (size_t i = 0; i < count; i += 2)
        if (is_merge_key(&children[i]))
            add_merged_entries(store, &entries, &children[i + 1]);
    arena_free(&scratch);
}

static void check_items(Store *store, const Node *list) {
    const Node *unspaced = slip_in_spacing(list);
    for (const Node *item = list->items + 1; item < list->items + list->count; item++) {
        const char *slip = slip_in_item(item, item - 1);
        if (!slip && item == unspaced)
            slip = "write a number without separators, as in 1000, or a space after every comma";
        if (!slip)
            continue;
        diagnostic_hint(REJECT(store, item, "the comma makes %s and %s two items",
                               node_quote(item - 1).text, node_quote(item).text),
                        "%s", slip);
        return;
    }
}

// Moves the children of the innermost frame into its node, and leaves the frame.
static Frame *finish_frame(Builder *builder) {
    Text *children = &builder->children[builder->depth];
    Frame *frame = &builder->frames[builder->depth--];
    Node *node = &frame->node;
    size_t count = children->length / sizeof(Node);
    if (count && node->kind == NODE_MAP) {
        finish_map(builder, node, (const Node *)children->data, count);
        text_clear(children);
    } else if (count) {
        node->items = store_keep(builder->store, children);
        node->count = (int)count;
        check_items(builder->store, node);
    }
    for (size_t i = 0; i < node_children(node); i++)
        node->has_reference |= node->items[i].has_reference;
    return frame;
}

static bool close_collection(Builder *builder, yaml_mark_t end) {
    Frame *frame = finish_frame(builder);
    Position *position = &frame->node.position;
    if ((int)end.line + 1 == position->line)
        position->width = MAX((int)end.column + 1 - position->column, 1);
    if (frame->anchor)
        *frame->anchor = (Anchor){.node = frame->node,
                                  .size = builder->size - frame->size_before + 1,
                                  .height = frame->height + 1};
    return push(builder, &frame->node, 1, frame->height + 1);
}

static bool take_event(Builder *builder, const yaml_event_t *event) {
    Position position = syntax_position(&builder->file, event->start_mark, event->end_mark);
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(builder, event, position);
    case YAML_ALIAS_EVENT:
        return add_alias(builder, event, position);
    case YAML_SEQUENCE_START_EVENT:
        return check_tag(builder, event->data.sequence_start.tag, position) &&
               open_collection(builder, NODE_LIST, event->data.sequence_start.anchor, position);
    case YAML_MAPPING_START_EVENT:
        return check_tag(builder, event->data.mapping_start.tag, position) &&
               open_collection(builder, NODE_MAP, event->data.mapping_start.anchor, position);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return close_collection(builder, event->end_mark);
    case YAML_DOCUMENT_END_EVENT:
        builder->anchors = (Table){0};
        return true;
    default:
        return true;
    }
}

static bool take_events(Builder *builder, yaml_parser_t *parser) {
    for (;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            break;
        bool is_last = event.type == YAML_STREAM_END_EVENT;
        bool is_fine = take_event(builder, &event);
        yaml_event_delete(&event);
        if (is_last || !is_fine)
            return is_fine;
    }
    syntax_report(builder->store, &builder->file, parser);
    return false;
}

// libyaml compares each with all before it, and says nothing until it has read the last.
static bool check_tag_directives(Builder *builder) {
    int count = 0;
    for (const char *at = builder->file.text; count <= MAX_TAG_DIRECTIVES; at++, count++)
        if (!(at = memmem(at, builder->file.size - (size_t)(at - builder->file.text), "%TAG", 4)))
            return true;
    return refuse(builder, (Position){builder->file.source},
                  "the file has more than the limit of 1,000 %TAG directives");
}

bool tree_read(Store *store, const char *path, Node *documents) {
    Builder builder = {.store = store, .frames = {{.node.kind = NODE_LIST}}};
    if (!source_read(store, path, &builder.file) || !check_tag_directives(&builder))
        return false;
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        out_of_memory();
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)builder.file.text,
                                 builder.file.size);
    bool is_read = take_events(&builder, &parser);
    if (is_read)
        *documents = finish_frame(&builder)->node;
    yaml_parser_delete(&parser);
    for (size_t i = 0; i < LENGTH(builder.children); i++)
        text_free(&builder.children[i]);
    arena_free(&builder.scratch);
    return is_read;
}
