#include "spec/slips.h"

#include <ctype.h>

#include "spec/number.h"

typedef struct Slip {
    const char *sign, *hint;
} Slip;

static const char curly_quotes[] = "these are curly quotes; write straight ones";
static const char print_out[] = "paste only the list in brackets, without the call around it";
static const char numpy_scalar[] = "paste plain numbers, as .tolist() gives them";
static const char no_separators[] = "write a number without separators, as in 1000";
static const char decimal_point[] = "a decimal point is \".\", not a comma";
static const char missing_space[] = "put a space after the colon";

static const Slip pasted[] = {
    {"```", "remove the Markdown code fence"},
    {"~~~", "remove the Markdown code fence"},
    {"\xc2\xa0", "there is a no-break space (U+00A0); write a plain one"},
    {"\xe2\x80\x8b", "there is a zero-width space (U+200B); remove it"},
    {"\xef\xbb\xbf", "there is a byte order mark (U+FEFF); remove it"},
    {"“", curly_quotes},
    {"”", curly_quotes},
    {"‘", curly_quotes},
    {"’", curly_quotes},
    {"−", "this is a typographic minus sign (U+2212); write -"},
    {"–", "this is a dash (U+2013); write -"},
    {"：", "this is a full-width colon (U+FF1A); write a plain one and a space"},
    {"，", "this is a full-width comma (U+FF0C); write a plain one"},
    {"\xe3\x80\x80", "there is an ideographic space (U+3000); write a plain one"},
    {"\xe2\x80\xaf", "there is a narrow no-break space (U+202F); write a plain one"},
    {"<<<<<<< ", "this marks a merge conflict"},
    {"np.float32(", numpy_scalar},
    {"np.float64(", numpy_scalar},
    {"np.int64(", numpy_scalar},
    {"tensor(", print_out},
    {"array(", print_out},
    {"Size(", print_out},
    {"${", "write $name, without braces"},
    {0},
};

static const Slip problems[] = {
    {"unknown escape", "a backslash in double quotes is an escape; use single quotes"},
    {"hexdecimal", "a backslash in double quotes is an escape; use single quotes"},
    {"unexpected ':'", missing_space},
    {"mapping values are not allowed", "check the indentation, or quote text that holds \": \""},
    {0},
};

static const char *find(const Slip *slips, const char *text, size_t length) {
    for (; slips->sign; slips++)
        if (memmem(text, length, slips->sign, strlen(slips->sign)))
            return slips->hint;
    return NULL;
}

static bool has_subscript(const char *line, size_t length) {
    for (size_t i = 1; i < length; i++)
        if (line[i] == '[' && isalnum((unsigned char)line[i - 1]))
            return true;
    return false;
}

const char *slip_in_line(const char *problem, const char *line, size_t length) {
    if (memchr(line, '\t', MIN(length, strspn(line, " \t-"))))
        return "YAML is indented with spaces, not tabs";
    const char *hint = find(pasted, line, length);
    if (!hint && strstr(problem, "expected ','") && has_subscript(line, length))
        return "inside braces or brackets, quote text such as \"x[0]\"";
    return hint ? hint : find(problems, problem, strlen(problem));
}

static bool consists_of(const char *text, const char *characters) {
    return strpbrk(text, "0123456789") && !text[strspn(text, characters)];
}

bool slip_is_dotted_thousand(const char *text) {
    return has_thousands(text, '.') && strcmp(strchr(text, '.'), ".000") == 0;
}

bool slip_is_ambiguous(const Node *node) {
    const char *text = node->is_quoted ? NULL : node_text(node);
    return text && (is_old_flag(text) || may_be_octal(text) || has_thousands(text, '_') ||
                    has_thousands(text, ','));
}

// What a comma can stand after within a number.
static bool may_lead_digits(const Node *node) {
    return node_text(node) && !node->is_quoted && consists_of(node->text, "0123456789-+");
}

const char *slip_in_item(const Node *item, const Node *before) {
    const char *text = item->is_quoted ? NULL : node_text(item);
    if (!text || text[0] != '0' || !isdigit((unsigned char)text[1]) || !may_lead_digits(before) ||
        before->position.line != item->position.line)
        return NULL;
    // A column of padded numbers, such as [001, 002], has not been cut out of one.
    bool is_padded = before->text[0] == '0' && before->text[1];
    if (strspn(text, "0123456789") == 3 && before->text[0] != '0')
        return "write a number without separators, as in 1000, and an item without a leading 0";
    bool is_adjacent =
        before->position.column + (int)strlen(before->text) + 1 == item->position.column;
    return is_adjacent && !is_padded ? decimal_point : NULL;
}

// The columns from one item's end to the next one's start, or 0 if a line ends between them.
static int gap_before(const Node *item) {
    Position before = item[-1].position;
    return before.line == item->position.line ? item->position.column - before.column - before.width
                                              : 0;
}

static bool may_be_one_number(const Node *before, const Node *item) {
    if (!may_lead_digits(before) || !node_text(item) || item->is_quoted)
        return false;
    const char *lead = before->text + strspn(before->text, "+-");
    return lead[0] != '0' && strlen(lead) <= 3 && strspn(item->text, "0123456789") == 3 &&
           (!item->text[3] || item->text[3] == '.');
}

const Node *slip_in_spacing(const Node *list) {
    const Node *first = NULL;
    bool has_spaces = false;
    for (const Node *item = list->items + 1; item < list->items + list->count; item++) {
        int gap = gap_before(item);
        if (gap == 1 && !may_be_one_number(item - 1, item))
            return NULL;
        first = gap == 1 && !first ? item : first;
        has_spaces |= gap > 1;
    }
    return has_spaces ? first : NULL;
}

const char *slip_in_node(const Node *node) {
    const char *text = node_text(node);
    if (!text)
        return NULL;
    const char *hint = find(pasted, text, strlen(text));
    if (hint)
        return hint;
    if (text[0] == ' ' || (text[0] && text[strlen(text) - 1] == ' '))
        return "remove the spaces inside the quotes";
    const char *colon = strchr(text, ':');
    if (colon && colon[1] && !node->is_quoted)
        return missing_space;
    if (is_old_flag(text))
        return "a flag is true or false";
    if (may_be_octal(text))
        return "leave out the leading 0, or write 0o before an octal number";
    if (has_thousands(text, '_') || has_thousands(text, ',') || slip_is_dotted_thousand(text))
        return no_separators;
    if (strcmp(text, "...") == 0)
        return "the print-out was shortened; every value is needed";
    if (strchr(text, ',') && consists_of(text, "0123456789,-"))
        return "a decimal point is \".\", and a list stands in [brackets]";
    if (strpbrk(text, " ,x(") && consists_of(text, "0123456789.e+- ,x()"))
        return "a list stands in brackets, with commas: [2, 3]";
    return NULL;
}

const char *slip_in_bare_key(const Node *key, const Node *before) {
    const char *colon = strchr(key->text, ':');
    if (colon && colon[1])
        return missing_space;
    if (node_text(before) && consists_of(before->text, "0123456789-") &&
        consists_of(key->text, "0123456789eE+-"))
        return strlen(key->text) == 3 && before->text[0] != '0' ? no_separators : decimal_point;
    return NULL;
}

void slip_explain(Diagnostic *diagnostic, const Node *node, const Suggestion *suggestion) {
    const char *hint = slip_in_node(node);
    if (hint)
        diagnostic_hint(diagnostic, "%s", hint);
    else if (suggestion)
        diagnostic_suggest(diagnostic, suggestion);
}
