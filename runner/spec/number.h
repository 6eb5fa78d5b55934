// Numbers, flags and words as specs spell them.
#pragma once

#include "spec/node.h"

typedef struct Number {
    double real, imaginary;
    bool is_complex; // written with an imaginary part
    bool is_whole;   // exactly an integer, given by the next two
    bool is_negative;
    uint64_t magnitude;
} Number;

// Spellings that mean one thing here, and another in YAML 1.1 or to the one who wrote them.
bool may_be_octal(const char *text);                  // 010, but not 007, which is 7 either way
bool has_thousands(const char *text, char separator); // 1,000 or 1_000
bool is_old_flag(const char *text);                   // yes, no, on or off, in any letter case
bool reads_as_no(const char *text);                   // no, off, none, 0, nothing, and their like

// Refuses what may be octal. Takes 12, 0x1f, 0o17, 1e-5, 0x1.8p3, .nan, -inf, 1+2j and their like.
bool number_parse(const char *text, Number *number);
bool number_to_integer(const Number *number, int64_t *value);

// Each is false for a node of another kind, and for NULL.
bool node_to_integer(const Node *node, int64_t *value);
bool node_to_real(const Node *node, double *value);
bool node_to_boolean(const Node *node, bool *value); // true or false
bool node_to_flag(const Node *node, bool *value);    // 1 and 0 as well

Node node_of_integer(int64_t value, Position position, Arena *arena);

// The one of the space-separated `choices` that `text` spells, in any letter case or as another
// name for the same dtype, or NULL.
const char *choice_find(const char *choices, const char *text, Arena *arena);
