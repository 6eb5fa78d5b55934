// Runs during the build: writes the C declarations of the operators in the YAML files that it is
// given. docs/adding-an-operator.md has their keys.
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <yaml.h>

typedef struct File {
    const char *path;
    yaml_document_t document;
} File;

static _Noreturn void give_up(const File *file, yaml_mark_t mark, const char *what,
                              const char *name) {
    fprintf(stderr, "%s:%zu:%zu: error: %s%s\n", file->path, mark.line + 1, mark.column + 1, what,
            name);
    exit(1);
}

static const char *text_of(const File *file, const yaml_node_t *node) {
    if (node->type != YAML_SCALAR_NODE)
        give_up(file, node->start_mark, "text must stand here", "");
    return (const char *)node->data.scalar.value;
}

typedef struct Entry {
    const char *key;
    yaml_node_t *value;
} Entry;

// Its key is NULL past the last.
static Entry entry_at(File *file, const yaml_node_t *map, int index) {
    if (map && map->type != YAML_MAPPING_NODE)
        give_up(file, map->start_mark, "a map must stand here", "");
    if (!map || map->data.mapping.pairs.start + index >= map->data.mapping.pairs.top)
        return (Entry){0};
    yaml_node_pair_t pair = map->data.mapping.pairs.start[index];
    return (Entry){text_of(file, yaml_document_get_node(&file->document, pair.key)),
                   yaml_document_get_node(&file->document, pair.value)};
}

static yaml_node_t *value_of(File *file, const yaml_node_t *map, const char *key, bool required) {
    Entry entry;
    for (int i = 0; (entry = entry_at(file, map, i)).key; i++)
        if (strcmp(entry.key, key) == 0)
            return entry.value;
    if (required)
        give_up(file, map->start_mark, "this lacks the key ", key);
    return NULL;
}

static void put_string(const char *before, const char *text) {
    printf("%s\"", before);
    for (; *text; text++)
        printf(isprint((unsigned char)*text) && !strchr("\"\\?", *text) ? "%c" : "\\%03o",
               (unsigned char)*text);
    putchar('"');
}

// A list of structs that each start with the key and the value of one entry.
static void put_pairs(File *file, const yaml_node_t *root, const char *key, const char *type,
                      const char *rest) {
    Entry entry;
    printf("     .%s = (const %s[]){", key, type);
    for (int i = 0; (entry = entry_at(file, value_of(file, root, key, true), i)).key; i++) {
        put_string("{", entry.key);
        put_string(", ", text_of(file, entry.value));
        printf("%s}, ", rest);
    }
    puts("{0}},");
}

static void put_attrs(File *file, const yaml_node_t *attrs) {
    Entry entry;
    printf("     .attrs = (const AttrDecl[]){");
    for (int i = 0; (entry = entry_at(file, attrs, i)).key; i++) {
        const yaml_node_t *fallback = value_of(file, entry.value, "default", false);
        put_string("{", entry.key);
        printf(", ATTR_");
        for (const char *c = text_of(file, value_of(file, entry.value, "type", true)); *c; c++)
            putchar(toupper((unsigned char)*c));
        put_string(", ", text_of(file, value_of(file, entry.value, "help", true)));
        if (fallback)
            put_string(", ", text_of(file, fallback));
        printf("%s}, ", fallback ? "" : ", .required = true");
    }
    puts("{0}},");
}

static void put_operator(const char *path) {
    File file = {path};
    yaml_parser_t parser;
    FILE *stream = fopen(path, "rb");
    if (!stream || !yaml_parser_initialize(&parser))
        give_up(&file, (yaml_mark_t){0}, "cannot read it", "");
    yaml_parser_set_input_file(&parser, stream);
    if (!yaml_parser_load(&parser, &file.document))
        give_up(&file, parser.problem_mark, parser.problem, "");
    const yaml_node_t *root = yaml_document_get_root_node(&file.document);
    if (!root)
        give_up(&file, (yaml_mark_t){0}, "it is empty", "");
    put_string("    {.name = ", text_of(&file, value_of(&file, root, "name", true)));
    put_string(",\n     .summary = ", text_of(&file, value_of(&file, root, "summary", true)));
    put_string(",\n     .example = ", text_of(&file, value_of(&file, root, "example", true)));
    puts(",");
    put_pairs(&file, root, "inputs", "PortDecl", ", DTYPES_FLOAT");
    put_pairs(&file, root, "outputs", "PortDecl", ", DTYPES_FLOAT | DTYPES_MINIFLOAT");
    put_pairs(&file, root, "formula", "FormulaLine", "");
    put_attrs(&file, value_of(&file, root, "attrs", false));
    puts("     FORMULA_FIELDS},");
    yaml_document_delete(&file.document);
    yaml_parser_delete(&parser);
    fclose(stream);
}

int main(int count, char **arguments) {
    puts("#include \"formula/formula.h\"\n\nstatic const Operator operators[] = {");
    for (int i = 1; i < count; i++)
        put_operator(arguments[i]);
    puts("};\n\nconst Family formulas_family = {operators, LENGTH(operators)};");
    return ferror(stdout) != 0;
}
