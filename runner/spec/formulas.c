#include "spec/formulas.h"

#include <ctype.h>

#include "formula/formula.h"

enum { MOST_LINES = 1024, LONGEST_LINE = 1 << 16 };

bool formula_declare(Reader *reader, Operator *op) {
    const Node *map = reader->keys[KEY_FORMULA];
    FormulaLine *lines = ARENA_NEW(reader->arena, FormulaLine, MIN(map->count, MOST_LINES) + 1);
    if (map->count == 0 || map->count > MOST_LINES) {
        REJECT(reader->store, map, "a formula has from 1 to %d lines", MOST_LINES);
        return false;
    }
    for (int i = 0; i < map->count; i++) {
        const char *text = node_text(node_value(map, i));
        lines[i] = (FormulaLine){node_key(map, i)->text, text};
        if (!text) {
            diagnostic_hint(REJECT(reader->store, node_key(map, i), "this line has no expression"),
                            "between { and }, a line that has commas needs quotes");
            return false;
        }
        if (strlen(text) > LONGEST_LINE) {
            REJECT(reader->store, node_value(map, i), "the line is past the limit of 64 KiB");
            return false;
        }
    }
    *op = (Operator){op->name, FORMULA_FIELDS, .formula = lines};
    return true;
}

// Where in a file a position is.
typedef struct Cursor {
    const char *at;
    int line, column;
} Cursor;

static void step(Cursor *cursor) {
    bool ends_line = *cursor->at == '\n' || (*cursor->at == '\r' && cursor->at[1] != '\n');
    cursor->at++;
    cursor->line += ends_line;
    cursor->column = ends_line ? 1 : cursor->column + ((*cursor->at & 0xC0) != 0x80);
}

// Quotes, folding and indentation only add characters to a scalar's, so it follows those that are
// not blank through the file. False if it loses them, as in an alias.
static bool follow(const char *text, int count, Cursor *cursor) {
    enum { MOST_ADDED = 3 };
    for (int i = 0; i < count; i++) {
        for (int added = 0; !isspace((unsigned char)text[i]); step(cursor)) {
            if (*cursor->at == text[i]) {
                if (i + 1 < count)
                    step(cursor);
                break;
            }
            if (!*cursor->at || (added += !isspace((unsigned char)*cursor->at)) > MOST_ADDED)
                return false;
        }
    }
    return true;
}

static Position position_within(const Node *scalar, int offset, int length) {
    Position position = scalar->position;
    if (!position.source || !position.source->text || !scalar->text[0])
        return position;
    Cursor cursor = {position.source->text, 1, 1};
    while (*cursor.at && (cursor.line < position.line ||
                          (cursor.line == position.line && cursor.column < position.column)))
        step(&cursor);
    // The end of the line is shown at its last character.
    int last = (int)strlen(scalar->text) - 1;
    while (last > 0 && isspace((unsigned char)scalar->text[last]))
        last--;
    if (!follow(scalar->text, MIN(offset, last) + 1, &cursor))
        return position;
    return (Position){position.source, cursor.line, cursor.column, MAX(length, 1)};
}

const Node *formula_node_at(const Reader *reader, FormulaPlace place) {
    const Node *map = reader->keys[KEY_FORMULA];
    if (!map || !place.line)
        return NULL;
    const Node *key = node_key(map, place.line - 1);
    Node *node = arena_copy(reader->arena, place.in_names ? key : key + 1, sizeof *node);
    node->position = position_within(node, place.offset, place.length);
    return node;
}
