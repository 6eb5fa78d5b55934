#include "spec/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "tensor/dtype.h"

static const char *past_sign(const char *text) {
    return text + (*text == '-' || *text == '+');
}

static bool parse_integer(const char *text, Number *number) {
    const char *digits = past_sign(text), *alphabet = "0123456789";
    int base = 10;
    if (digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'o')) {
        base = digits[1] == 'x' ? 16 : 8;
        alphabet = base == 16 ? "0123456789abcdefABCDEF" : "01234567";
        digits += 2;
    }
    if (!*digits || digits[strspn(digits, alphabet)])
        return false;
    errno = 0;
    uint64_t magnitude = strtoull(digits, NULL, base);
    *number = (Number){.real = *text == '-' ? -(double)magnitude : (double)magnitude,
                       .is_whole = true,
                       .is_negative = *text == '-' && magnitude,
                       .magnitude = magnitude};
    return errno == 0;
}

// The end of the real number that `text` starts with, or NULL.
static const char *parse_real(const char *text, double *value) {
    const char *body = past_sign(text);
    const char *word = body + (*body == '.');
    if (strncasecmp(word, "nan", 3) == 0) {
        *value = NAN;
        return word + 3;
    }
    if (strncasecmp(word, "inf", 3) == 0) {
        *value = *text == '-' ? -INFINITY : INFINITY;
        return word + (strncasecmp(word, "infinity", 8) == 0 ? 8 : 3);
    }
    if (!isdigit((unsigned char)*word))
        return NULL;
    char *end;
    *value = strtod(text, &end);
    return isinf(*value) ? NULL : end;
}

static bool parse_complex(const char *text, Number *number) {
    bool is_wrapped = *text == '(';
    const char *end = parse_real(text + is_wrapped, &number->imaginary);
    if (end && *end != 'j') {
        number->real = number->imaginary;
        end += *end == ' ';
        if (*end != '+' && *end != '-')
            return false;
        double sign = *end == '-' ? -1 : 1;
        end = parse_real(end + 1 + (end[1] == ' '), &number->imaginary);
        number->imaginary *= sign;
    }
    number->is_complex = true;
    return end && strcmp(end, is_wrapped ? "j)" : "j") == 0;
}

bool may_be_octal(const char *text) {
    const char *digits = past_sign(text);
    return digits[0] == '0' && !digits[strspn(digits, "01234567")] &&
           strlen(digits + strspn(digits, "0")) > 1;
}

bool has_thousands(const char *text, char separator) {
    const char *at = past_sign(text);
    size_t lead = strspn(at, "0123456789");
    if (lead < 1 || lead > 3 || *at == '0' || at[lead] != separator)
        return false;
    for (at += lead; *at == separator && strspn(at + 1, "0123456789") == 3;)
        at += 4;
    return !*at;
}

static bool is_among(const char *text, const char *words) {
    Arena arena = {0};
    bool is_found = choice_find(words, text, &arena) != NULL;
    arena_free(&arena);
    return is_found;
}

bool is_old_flag(const char *text) {
    return is_among(text, "yes no on off");
}

bool reads_as_no(const char *text) {
    Number number;
    if (number_parse(text, &number))
        return number.real == 0;
    return !text[strspn(text, " \t\n")] || is_among(text, "no n off none nil null never f ~");
}

bool number_parse(const char *text, Number *number) {
    if (may_be_octal(text))
        return false;
    if (parse_integer(text, number))
        return true;
    *number = (Number){0};
    double real;
    const char *end = parse_real(text, &real);
    if (!end || *end)
        return parse_complex(text, number);
    number->real = real;
    // Past 2^53 the digits that were written may already be lost.
    number->is_whole = fabs(real) < 0x1p53 && real == trunc(real);
    if (number->is_whole) {
        number->is_negative = real < 0;
        number->magnitude = (uint64_t)fabs(real);
    }
    return true;
}

bool number_to_integer(const Number *number, int64_t *value) {
    if (!number->is_whole || number->magnitude - number->is_negative > INT64_MAX)
        return false;
    *value = (int64_t)(number->is_negative ? -number->magnitude : number->magnitude);
    return true;
}

bool node_to_integer(const Node *node, int64_t *value) {
    Number number;
    return node_text(node) && number_parse(node->text, &number) &&
           number_to_integer(&number, value);
}

bool node_to_real(const Node *node, double *value) {
    Number number;
    if (!node_text(node) || !number_parse(node->text, &number) || number.is_complex)
        return false;
    *value = number.real;
    return true;
}

bool node_to_boolean(const Node *node, bool *value) {
    if (!node_text(node))
        return false;
    *value = strcasecmp(node->text, "true") == 0;
    return *value || strcasecmp(node->text, "false") == 0;
}

bool node_to_flag(const Node *node, bool *value) {
    if (node_to_boolean(node, value))
        return true;
    *value = node_is_word(node, "1");
    return *value || node_is_word(node, "0");
}

Node node_of_integer(int64_t value, Position position, Arena *arena) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, value);
    return (Node){.position = position,
                  .kind = NODE_SCALAR,
                  .text = arena_substring(arena, digits, (size_t)length),
                  .is_transient = true};
}

static const char *find_word(const char *words, const char *text, Arena *arena) {
    size_t wanted = strlen(text);
    while (*(words += strspn(words, " "))) {
        size_t length = strcspn(words, " ");
        if (length == wanted && strncasecmp(words, text, length) == 0)
            return memcmp(words, text, length) == 0 ? text : arena_substring(arena, words, length);
        words += length;
    }
    return NULL;
}

const char *choice_find(const char *choices, const char *text, Arena *arena) {
    const char *found = find_word(choices, text, arena);
    Dtype dtype = found ? 0 : dtype_parse(text);
    return dtype ? find_word(choices, dtype_name(dtype), arena) : found;
}
