#include "spec/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Takes a number and the dot after it. A part that a version lacks is 0.
static unsigned long long take_part(const char **text) {
    if (!isdigit((unsigned char)**text))
        return 0;
    char *end;
    unsigned long long part = strtoull(*text, &end, 10);
    *text = end + (*end == '.' && isdigit((unsigned char)end[1]));
    return part;
}

// Takes one comparison from `condition`. False if there is none.
static bool take_comparison(const char **condition, const char *version, bool *holds) {
    const char *sign = *condition + strspn(*condition, " ");
    size_t length = strspn(sign, "<>=!");
    if (length > 2 || (length == 2 && sign[1] != '=') || (length == 1 && *sign == '!'))
        return false;
    const char *rest = sign + length + strspn(sign + length, " ");
    if (!isdigit((unsigned char)*rest))
        return false;

    int order = 0;
    while (isdigit((unsigned char)*rest)) {
        unsigned long long actual = take_part(&version), wanted = take_part(&rest);
        if (!order)
            order = (actual > wanted) - (actual < wanted);
    }
    *condition = rest + strspn(rest, " ");
    if (*sign == '<' || *sign == '>')
        *holds = order == (*sign == '<' ? -1 : 1) || (length == 2 && !order);
    else
        *holds = (order == 0) == (*sign != '!');
    return true;
}

static bool evaluate(const char *condition, const char *version, bool *all_hold) {
    *all_hold = true;
    for (bool holds; take_comparison(&condition, version, &holds); condition++) {
        *all_hold &= holds;
        if (*condition != ',')
            return !*condition;
    }
    return false;
}

bool version_is_condition(const char *condition) {
    bool holds;
    return evaluate(condition, "", &holds);
}

bool version_matches(const char *version, const char *condition) {
    const char *digits = strpbrk(version, "0123456789");
    bool holds;
    return digits && evaluate(condition, digits, &holds) && holds;
}
