#include "../unit.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/words.h"

static void assert_visible(const char *bytes, size_t size, const char *expected) {
    Text text = {0};
    text_add_visible(&text, bytes, size);
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

TEST(visible_text_keeps_scripts_and_escapes_the_rest) {
    assert_visible("größe 大小\t<&>\n", strlen("größe 大小\t<&>\n"), "größe 大小\t<&>\n");
    assert_visible("a\0b\x1b[2J\r\x7f", 9, "a\\x00b\\x1b[2J\\x0d\\x7f");
    assert_visible("\xff\xc3", 2, "\\xff\\xc3");
    assert_visible("\xed\xa0\x80", 3, "\\xed\\xa0\\x80");
    assert_visible("\xc2\x9b\xef\xbf\xbf", 5, "\\u009b\\uffff");
}

TEST(a_shell_reads_a_quoted_word_back) {
    static const char *const words[] = {
        "plain", "", "a b", "it's", "$(exit 3)", "x[a=1]@y", "new\nline", "\xff'\\\x01", "größe!",
    };
    for (size_t i = 0; i < LENGTH(words); i++) {
        Text inner = {0}, command = {0};
        text_add(&inner, "printf %s ");
        text_add_shell_word(&inner, words[i]);
        text_add(&command, "bash -c ");
        text_add_shell_word(&command, inner.data);
        FILE *shell = popen(command.data, "r"); // NOLINT(cert-env33-c)
        char echoed[64] = "";
        assert_int_equal(fread(echoed, 1, sizeof echoed - 1, shell), strlen(words[i]));
        assert_int_equal(pclose(shell), 0);
        assert_string_equal(echoed, words[i]);
        text_free(&inner);
        text_free(&command);
    }
}

TEST(reals_are_short_but_exact) {
    Text text = {0};
    text_add_real(&text, 0.1);
    text_add(&text, " ");
    text_add_real(&text, 0.1 + 0.2);
    assert_string_equal(text.data, "0.1 0.30000000000000004");
    text_free(&text);
}

TEST(formatting_grows_the_text) {
    Text text = {0};
    text_format(&text, "%s", "start");
    text_format(&text, "%1000d", 7);
    assert_int_equal(text.length, 1005);
    assert_string_equal(text.data + 1003, " 7");
    text_free(&text);
}

static void assert_suggests(const char *given, const char *expected) {
    Suggestion suggestion = {.given = given};
    suggest_words(&suggestion, "axis mode sizes scales nearest_mode");
    assert_string_equal(suggestion.best, expected);
}

TEST(suggestions_are_near_or_absent) {
    assert_suggests("axes", "axis");
    assert_suggests("scale", "scales");
    assert_suggests("MODE", "mode");
    assert_suggests("mdoe", "mode");
    assert_suggests("padding", "");
}

TEST(words_match_whole) {
    assert_true(words_have("cpu cuda-emu", "cuda-emu"));
    assert_false(words_have("cpu cuda-emu", "cuda"));
    assert_false(words_have(NULL, "cpu"));
}

TEST(a_pushed_array_keeps_its_items) {
    Arena arena = {0};
    int *items = NULL, count = 0;
    for (int i = 0; i < 100000; i++)
        *ARENA_PUSH(&arena, items, count) = i;
    for (int i = 0; i < count; i++)
        assert_int_equal(items[i], i);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(visible_text_keeps_scripts_and_escapes_the_rest),
        cmocka_unit_test(a_shell_reads_a_quoted_word_back),
        cmocka_unit_test(reals_are_short_but_exact),
        cmocka_unit_test(formatting_grows_the_text),
        cmocka_unit_test(suggestions_are_near_or_absent),
        cmocka_unit_test(words_match_whole),
        cmocka_unit_test(a_pushed_array_keeps_its_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
