// Typed values from the keys of a JSON object.
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/words.h"

// An absent key and a null are alike: both read as NULL, 0, false or nothing, as does a bad value.
typedef struct Fields {
    const cJSON *object; // or NULL
    Arena *arena;
    const char **fault; // gets the first one, and is shared with the objects within
} Fields;

void field_refuse(Fields fields, const char *key, const char *wanted);

// `keys` has spaces between them.
void fields_require(Fields fields, const char *keys);

const cJSON *field(Fields fields, const char *key);
const cJSON *field_items(Fields fields, const char *key); // a list's first; `next` gives the rest
Fields field_object(Fields fields, const char *key);

const char *field_text(Fields fields, const char *key);
Strings field_texts(Fields fields, const char *key);
bool field_flag(Fields fields, const char *key);
double field_real(Fields fields, const char *key);                 // finite, and not negative
int64_t field_whole(Fields fields, const char *key, int64_t most); // from 0

// A 64-bit number that is written as a string.
uint64_t field_digits(Fields fields, const char *key, int base);

bool is_whole_number(const cJSON *value, int64_t most);
