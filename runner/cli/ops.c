#include <cjson/cJSON.h>
#include <stdlib.h>

#include "cli/cli.h"

static const char *const type_names[] = {
    [ATTR_INT] = "int",   [ATTR_FLAG] = "flag",   [ATTR_REAL] = "real",   [ATTR_TEXT] = "text",
    [ATTR_INTS] = "ints", [ATTR_REALS] = "reals", [ATTR_DTYPE] = "dtype",
};

static const char *port_label(const PortDecl *port, Arena *arena) {
    return arena_format(arena, "%s%s%s", port->name, port->variadic ? "[]" : "",
                        port->optional ? "?" : "");
}

static Strings dtype_names(Dtype dtypes, Arena *arena) {
    Strings names = {0};
    for (int i = 0; i < dtype_count; i++)
        if (dtypes & dtype_table[i].dtype)
            strings_add(&names, arena, dtype_table[i].name);
    return names;
}

static void print_row(const Operator *op, Arena *arena) {
    Text inputs = {0};
    for (const PortDecl *port = op->inputs; port->name; port++)
        text_format(&inputs, "%s%s", inputs.length ? ", " : "", port_label(port, arena));
    printf("%-20s %-14s %s\n", op->name, text_finish(&inputs, arena), op->summary);
    for (const AttrDecl *attr = op->attrs; attr && attr->name; attr++)
        printf("%s%s%s", attr == op->attrs ? "                     attributes: " : ", ", attr->name,
               attr[1].name ? "" : "\n");
}

static void print_ports(const char *heading, const PortDecl *ports, Arena *arena) {
    printf("\n%s\n", heading);
    for (const PortDecl *port = ports; port->name; port++) {
        printf("  %-10s %s%s\n  %-10s", port_label(port, arena), port->sparse ? "(sparse) " : "",
               port->help ? port->help : "", "");
        Strings names = dtype_names(port->dtypes, arena);
        for (int i = 0; i < names.count; i++)
            printf(" %s", names.items[i]);
        putchar('\n');
    }
}

static void print_attrs(const AttrDecl *attrs) {
    puts("\nattributes");
    for (const AttrDecl *attr = attrs; attr->name; attr++) {
        printf("  %s (%s%s%s%s)\n", attr->name, type_names[attr->type],
               attr->required ? ", required" : "", attr->fallback ? ", default " : "",
               attr->fallback ? attr->fallback : "");
        if (attr->help)
            printf("      %s\n", attr->help);
        if (attr->choices)
            printf("      one of: %s\n", attr->choices);
    }
}

// The built-in ones that have it, besides the reference.
static Strings backends_of(const Operator *op, Arena *arena) {
    Strings names = {0};
    ImplList builtins = impl_list_builtin(arena);
    for (int i = 0; i < builtins.count; i++)
        if (!implementation_is_reference(builtins.items[i]) &&
            implementation_has(builtins.items[i], op))
            strings_add(&names, arena, builtins.items[i]->name);
    return names;
}

static void print_details(const Operator *op, Arena *arena) {
    printf("%s: %s\n", op->name, op->summary);
    print_ports("inputs", op->inputs, arena);
    print_ports("outputs", op->outputs, arena);
    if (op->attrs && op->attrs->name)
        print_attrs(op->attrs);
    printf("\ndirections: forward%s\nimplementations: reference", op->backward ? " backward" : "");
    Strings backends = backends_of(op, arena);
    for (int i = 0; i < backends.count; i++)
        printf(" %s", backends.items[i]);
    putchar('\n');
}

static void add_strings(cJSON *object, const char *key, Strings strings) {
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (int i = 0; i < strings.count; i++)
        cJSON_AddItemToArray(array, cJSON_CreateString(strings.items[i]));
}

static void add_text(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

static cJSON *add_named(cJSON *array, const char *name, const char *help_key, const char *help) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    add_text(object, "name", name);
    add_text(object, help_key, help);
    return object;
}

static void add_ports(cJSON *array, const PortDecl *ports, Arena *arena) {
    for (const PortDecl *port = ports; port->name; port++) {
        cJSON *object = add_named(array, port->name, "help", port->help);
        cJSON_AddBoolToObject(object, "optional", port->optional);
        cJSON_AddBoolToObject(object, "variadic", port->variadic);
        cJSON_AddBoolToObject(object, "sparse", port->sparse);
        add_strings(object, "dtypes", dtype_names(port->dtypes, arena));
    }
}

static void add_attrs(cJSON *array, const AttrDecl *attrs, Arena *arena) {
    for (const AttrDecl *attr = attrs; attr && attr->name; attr++) {
        cJSON *object = add_named(array, attr->name, "help", attr->help);
        add_text(object, "type", type_names[attr->type]);
        if (attr->fallback && attr->type != ATTR_TEXT && attr->type != ATTR_DTYPE)
            cJSON_AddRawToObject(object, "default", attr->fallback);
        else
            add_text(object, "default", attr->fallback);
        cJSON_AddBoolToObject(object, "required", attr->required);
        add_strings(object, "choices", strings_split(arena, attr->choices, " "));
    }
}

static void print_json(const Operator *only, Arena *arena) {
    cJSON *array = cJSON_CreateArray();
    const Operator *op;
    for (int i = 0; (op = operator_at(i)); i++) {
        if (only && op != only)
            continue;
        cJSON *object = add_named(array, op->name, "summary", op->summary);
        cJSON_AddBoolToObject(object, "backward", op->backward != NULL);
        add_strings(object, "implementations", backends_of(op, arena));
        add_ports(cJSON_AddArrayToObject(object, "inputs"), op->inputs, arena);
        add_ports(cJSON_AddArrayToObject(object, "outputs"), op->outputs, arena);
        add_attrs(cJSON_AddArrayToObject(object, "attrs"), op->attrs, arena);
    }
    char *printed = cJSON_Print(array);
    if (!printed)
        out_of_memory();
    puts(printed);
    free(printed);
    cJSON_Delete(array);
}

int command_ops(Session *session) {
    const Operator *op = NULL;
    if (session->flags.request.targets.count && !(op = session_operator(session)))
        return EXIT_BAD_INPUT;
    if (session->flags.as_json)
        print_json(op, &session->arena);
    else if (op)
        print_details(op, &session->arena);
    else
        for (int i = 0; (op = operator_at(i)); i++)
            print_row(op, &session->arena);
    return EXIT_PASSED;
}
