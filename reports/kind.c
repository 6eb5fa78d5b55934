#include "reports/kind.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// An undiagnosed mismatch within this multiple of its bound may be rounding, and beyond it hardly.
static const double near_miss = 16;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

// Whether the number at `at` says what went wrong or where in the code, and not how large the case
// is: "status 3", "axis 1", "kernel.c:120".
static bool names_something(const char *line, const char *at) {
    static const char *const words[] = {"axis",  "axes", "code",   "errno",
                                        "error", "line", "signal", "status"};
    if (at - line >= 2 && at[-1] == ':' && isalpha((unsigned char)at[-2]))
        return true;
    while (at > line && strchr(" :=(#", at[-1]))
        at--;
    for (size_t i = 0; i < LENGTH(words); i++) {
        size_t length = strlen(words[i]);
        if ((size_t)(at - line) >= length && strncasecmp(at - length, words[i], length) == 0)
            return true;
    }
    return false;
}

static bool is_number(const char *at) {
    return isdigit((unsigned char)at[at[0] == '-']);
}

// Past a number in any spelling, and past those that follow it in a list or a range.
static const char *skip_numbers(const char *at) {
    static const char *const joints[] = {", ", ",", ".", " to "};
    for (at++; is_word_character(*at) || ((*at == '-' || *at == '+') && at[-1] == 'e');)
        at++;
    for (size_t i = 0; i < LENGTH(joints); i++)
        if (starts_with(at, joints[i]) && is_number(at + strlen(joints[i])))
            return at + strlen(joints[i]);
    return at;
}

static void add_without_numbers(Text *text, const char *line, const char *end) {
    for (const char *at = line; at < end;) {
        if (is_number(at) && (at == line || !is_word_character(at[-1])) &&
            !names_something(line, at)) {
            while (is_number(at))
                at = skip_numbers(at);
            text_add(text, "#");
        } else {
            text_add_bytes(text, at++, 1);
        }
    }
    text_add(text, "\n");
}

static bool is_of_values(Reason reason) {
    return reason == REASON_MISMATCH || reason == REASON_NONDETERMINISTIC ||
           reason == REASON_BAD_EXPECTATION;
}

// These name the case itself, or its neighbour.
static bool is_incidental(const char *line) {
    return starts_with(line, "tensors: ") || starts_with(line, "cannot write its tensors") ||
           starts_with(line, "just before it ran ");
}

static void add_line(Text *text, const Result *failure, const char *line, const char *end) {
    if (is_of_values(failure->reason)) {
        // "y: 6 of 9 elements wrong" counts for its name, and the values below it for nothing.
        const char *colon = memchr(line, ':', (size_t)(end - line));
        if (colon && colon[1] == ' ' && isdigit((unsigned char)colon[2]))
            end = colon;
        if (line[0] == ' ')
            return;
    }
    if (!is_incidental(line))
        add_without_numbers(text, line, end);
}

// Its words would fit any fault.
static bool says_little(const Result *failure) {
    return !failure->diagnosis &&
           (is_of_values(failure->reason) || failure->reason == REASON_CRASH ||
            failure->reason == REASON_TIMEOUT || failure->reason == REASON_MISSING_ERROR);
}

static const char *severity(const Result *failure) {
    const char *actual = failure->message ? strstr(failure->message, "\n  actual    ") : NULL;
    if (actual) {
        actual += strspn(actual, "\n ") + strlen("actual");
        actual += strspn(actual, " -");
        if (starts_with(actual, "nan") || starts_with(actual, "inf"))
            return "not finite";
    }
    return failure->worst < near_miss ? "near" : "far";
}

void kind_describe(const Result *failure, Text *text) {
    text_format(text, "%s\n%s\n%s\n%d\n", failure->impl, failure->kernel ? failure->kernel : "",
                failure->op, (int)failure->reason);
    if (says_little(failure))
        text_format(text, "%s\n%s\n%s\n", failure->spec, failure->case_name, severity(failure));
    for (const char *line = failure->message; line && *line;) {
        const char *end = line + strcspn(line, "\n");
        add_line(text, failure, line, end);
        line = end + (*end == '\n');
    }
}
