#include "reports/stored/fields.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void field_refuse(Fields fields, const char *key, const char *wanted) {
    if (!*fields.fault)
        *fields.fault = arena_format(fields.arena, "\"%s\" must be %s", key, wanted);
}

const cJSON *field(Fields fields, const char *key) {
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(fields.object, key);
    return cJSON_IsNull(value) ? NULL : value;
}

void fields_require(Fields fields, const char *keys) {
    Strings names = strings_split(fields.arena, keys, " ");
    for (int i = 0; i < names.count && !*fields.fault; i++)
        if (!field(fields, names.items[i]))
            *fields.fault = arena_format(fields.arena, "\"%s\" is missing", names.items[i]);
}

static const cJSON *typed(Fields fields, const char *key, cJSON_bool (*has_type)(const cJSON *),
                          const char *wanted) {
    const cJSON *value = field(fields, key);
    if (!value || has_type(value))
        return value;
    field_refuse(fields, key, wanted);
    return NULL;
}

const cJSON *field_items(Fields fields, const char *key) {
    const cJSON *list = typed(fields, key, cJSON_IsArray, "a list");
    return list ? list->child : NULL;
}

Fields field_object(Fields fields, const char *key) {
    fields.object = typed(fields, key, cJSON_IsObject, "an object");
    return fields;
}

const char *field_text(Fields fields, const char *key) {
    return cJSON_GetStringValue(typed(fields, key, cJSON_IsString, "a string"));
}

Strings field_texts(Fields fields, const char *key) {
    Strings texts = {0};
    for (const cJSON *item = field_items(fields, key); item; item = item->next) {
        if (cJSON_IsString(item))
            strings_add(&texts, fields.arena, item->valuestring);
        else
            field_refuse(fields, key, "a list of strings");
    }
    return texts;
}

bool field_flag(Fields fields, const char *key) {
    return cJSON_IsTrue(typed(fields, key, cJSON_IsBool, "true or false"));
}

static cJSON_bool is_magnitude(const cJSON *value) {
    return cJSON_IsNumber(value) && isfinite(value->valuedouble) && value->valuedouble >= 0;
}

double field_real(Fields fields, const char *key) {
    const cJSON *value = typed(fields, key, is_magnitude, "a number from 0");
    return value ? value->valuedouble : 0;
}

bool is_whole_number(const cJSON *value, int64_t most) {
    return is_magnitude(value) && value->valuedouble == floor(value->valuedouble) &&
           value->valuedouble <= (double)MIN(most, (int64_t)1 << 53);
}

int64_t field_whole(Fields fields, const char *key, int64_t most) {
    const cJSON *value = field(fields, key);
    if (is_whole_number(value, most))
        return (int64_t)value->valuedouble;
    if (value)
        field_refuse(fields, key, "a whole number within its range");
    return 0;
}

uint64_t field_digits(Fields fields, const char *key, int base) {
    const char *text = field_text(fields, key);
    if (!text)
        return 0;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, base);
    if (!isxdigit((unsigned char)*text) || *end || errno)
        field_refuse(fields, key, "the digits of a 64-bit number");
    return number;
}
