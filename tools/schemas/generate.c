// Prints spec.schema.json, from the grammar and the operators' declarations.
#include <stdlib.h>

#include <cJSON.h>

#include "spec/names.h"

static Arena arena;
static ImplList known_impls;
static cJSON *definitions;

static cJSON *with(cJSON *object, const char *key, cJSON *value) {
    cJSON_AddItemToObject(object, key, value);
    return object;
}

static cJSON *object_of(const char *key, cJSON *value) {
    return with(cJSON_CreateObject(), key, value);
}

static cJSON *array_of(const char *words) {
    Strings list = strings_split(&arena, words, " ");
    return list.count ? cJSON_CreateStringArray(list.items, list.count) : cJSON_CreateArray();
}

static cJSON *typed(const char *type) {
    return object_of("type", cJSON_CreateString(type));
}

static cJSON *link_to(const char *name) {
    return object_of("$ref", cJSON_CreateString(arena_format(&arena, "#/$defs/%s", name)));
}

static cJSON *described(cJSON *schema, const char *help) {
    return with(schema, "description", cJSON_CreateString(help));
}

static cJSON *text_like(const char *words) {
    return with(typed("string"), "examples", array_of(words));
}

// The names that a scalar of this kind may be.
static const char *names_of(ScalarKind kind) {
    Text names = {0};
    for (int i = 0; kind == SCALAR_DTYPE && i < dtype_count; i++)
        text_format(&names, "%s %s ", dtype_table[i].name,
                    dtype_table[i].aliases ? dtype_table[i].aliases : "");
    for (int i = 0; kind == SCALAR_IMPLEMENTATION && i < known_impls.count; i++)
        text_format(&names, "%s ", known_impls.items[i]->name);
    for (int i = 0; operator_at(i); i++)
        if (kind == SCALAR_OPERATOR || (kind == SCALAR_STEP && operator_at(i)->map))
            text_format(&names, "%s ", operator_at(i)->name);
    text_add(&names, kind == SCALAR_STEP ? accumulate_step.name : "");
    return text_finish(&names, &arena);
}

// The definition of a plain kind of scalar, or NULL.
static const char *plain_kind(ScalarKind kind) {
    static const char *const names[SCALAR_KIND_COUNT] = {
        [SCALAR_ANY] = "scalar",     [SCALAR_TEXT] = "scalar",    [SCALAR_REGEX] = "scalar",
        [SCALAR_VERSION] = "scalar", [SCALAR_ELEMENT] = "scalar", [SCALAR_INTEGER] = "integer",
        [SCALAR_REAL] = "number",    [SCALAR_FLAG] = "flag",
    };
    return names[kind];
}

static cJSON *scalar_schema(const Form *form) {
    const char *choices = form->choices ? form->choices : "";
    if (plain_kind(form->scalar))
        return link_to(plain_kind(form->scalar));
    if (form->scalar == SCALAR_LAYOUT)
        return text_like(arena_format(&arena, "%s nhwc nChw8c nChw16c", layout_names));
    const char *names = arena_format(&arena, "%s %s", names_of(form->scalar), choices);
    if (form->scalar == SCALAR_OPERATOR) {
        cJSON *kinds = cJSON_CreateArray();
        cJSON_AddItemToArray(kinds, object_of("enum", array_of(names)));
        cJSON_AddItemToArray(kinds, with(typed("string"), "pattern",
                                         cJSON_CreateString("^custom[.][A-Za-z][A-Za-z0-9_]*$")));
        return object_of("anyOf", kinds);
    }
    // A plug-in may have any name.
    return form->scalar == SCALAR_IMPLEMENTATION ? text_like(names)
                                                 : object_of("enum", array_of(names));
}

static cJSON *schema_of(const Form *form);

static cJSON *add_keys(cJSON *properties, const Key *keys) {
    for (; keys && keys->name; keys++)
        with(properties, keys->name, described(schema_of(keys->form), keys->help));
    return properties;
}

static cJSON *map_of(cJSON *properties, cJSON *others) {
    cJSON *schema = with(typed("object"), "properties", properties);
    return with(schema, "additionalProperties", others);
}

static void add_options(cJSON *properties, const OptionDecl *options) {
    for (; options && options->attr.name; options++) {
        const char *name = options->attr.name;
        if (!cJSON_GetObjectItemCaseSensitive(properties, name))
            with(properties, name,
                 described(schema_of(form_of_option(&known_impls, name, &arena)),
                           options->attr.help));
    }
}

static cJSON *one_or_more(const Form *form) {
    Form list = {.item = form};
    cJSON *both = cJSON_CreateArray();
    cJSON_AddItemToArray(both, schema_of(form));
    cJSON_AddItemToArray(both, schema_of(&list));
    return object_of("anyOf", both);
}

static cJSON *map_schema(const Form *form) {
    cJSON *properties = add_keys(cJSON_CreateObject(), form->keys), *others;
    if (form->names == NAMES_OPTIONS) {
        add_options(properties, common_options);
        for (int i = 0; i < known_impls.count; i++)
            add_options(properties, known_impls.items[i]->options);
    }
    if (!form->entry)
        others = cJSON_CreateBool(form->names != NAMES_NONE);
    else if (form->names == NAMES_ANY || form->keys)
        others = schema_of(form->entry);
    else
        others = one_or_more(form->entry);
    cJSON *schema = map_of(properties, others), *required = cJSON_CreateArray();
    for (const Key *key = form->keys; key && key->name; key++)
        if (key->required)
            cJSON_AddItemToArray(required, cJSON_CreateString(key->name));
    if (cJSON_GetArraySize(required))
        return with(schema, "required", required);
    cJSON_Delete(required);
    return schema;
}

static cJSON *list_schema(const Form *form) {
    cJSON *schema = with(typed("array"), "items", schema_of(form->item));
    if (form->length) {
        cJSON_AddNumberToObject(schema, "minItems", form->length);
        cJSON_AddNumberToObject(schema, "maxItems", form->length);
    }
    return schema;
}

static cJSON *spelt_out(const Form *form) {
    bool is_map = form->keys || form->names;
    if (plain_kind(form->scalar) && !form->item && !is_map)
        return scalar_schema(form);
    cJSON *kinds = cJSON_CreateArray();
    if (form->scalar)
        cJSON_AddItemToArray(kinds, scalar_schema(form));
    if (form->item)
        cJSON_AddItemToArray(kinds, list_schema(form));
    if (is_map)
        cJSON_AddItemToArray(kinds, map_schema(form));
    if (!plain_kind(form->scalar))
        cJSON_AddItemToArray(kinds, link_to("deferred"));
    return object_of("anyOf", kinds);
}

static cJSON *schema_of(const Form *form) {
    if (!form->name)
        return spelt_out(form);
    if (!cJSON_GetObjectItemCaseSensitive(definitions, form->name)) {
        // Its place is taken first, since a form may hold itself.
        cJSON_AddTrueToObject(definitions, form->name);
        cJSON_ReplaceItemInObjectCaseSensitive(definitions, form->name, spelt_out(form));
    }
    return link_to(form->name);
}

// It only narrows what a case's own schema says. Any name may be null, to drop a default.
static cJSON *only(cJSON *properties) {
    return with(object_of("properties", properties), "additionalProperties", typed("null"));
}

static cJSON *port_schema(const PortDecl *port, const char *help) {
    cJSON *tensor = link_to("tensor");
    return described(port->variadic ? object_of("items", tensor) : tensor, help);
}

static cJSON *ports_schema(const Operator *op, Names side) {
    cJSON *ports = cJSON_CreateObject();
    for (const PortDecl *port = side == NAMES_INPUTS ? op->inputs : op->outputs; port->name; port++)
        with(ports, port->name, port_schema(port, port->help));
    for (const PortDecl *port = side == NAMES_INPUTS ? op->outputs : op->inputs; port->name; port++)
        if (port_has_gradient_name(op, side, port))
            with(ports, arena_format(&arena, "d%s", port->name),
                 port_schema(
                     port, arena_format(&arena, "Going backward: the gradient of %s", port->name)));
    return only(ports);
}

static const char *define_operator(const Operator *op) {
    cJSON *attrs = cJSON_CreateObject(), *keys = cJSON_CreateObject();
    for (const AttrDecl *decl = op->attrs; decl && decl->name; decl++) {
        const char *help = decl->help;
        if (decl->fallback)
            help = arena_format(&arena, "%s (default: %s)", help, decl->fallback);
        with(attrs, decl->name, described(schema_of(form_of_attr(decl, &arena)), help));
    }
    with(keys, "inputs", ports_schema(op, NAMES_INPUTS));
    with(keys, "outputs", ports_schema(op, NAMES_OUTPUTS));
    with(keys, "attrs", only(attrs));
    const char *name = arena_format(&arena, "op.%s", op->name);
    with(definitions, name, described(object_of("properties", keys), op->summary));
    return name;
}

// Where `op` is this operator, its names apply: there, and in the cases below that name no other.
static cJSON *operator_condition(const Operator *op) {
    const char *name = define_operator(op);
    cJSON *is_named = object_of("op", object_of("const", cJSON_CreateString(op->name)));
    cJSON *test = with(object_of("properties", is_named), "required", array_of("op"));
    cJSON *inherits =
        with(object_of("if", object_of("required", array_of("op"))), "else", link_to(name));
    cJSON *cases = object_of("cases", object_of("items", inherits));
    return with(object_of("if", test), "then", with(link_to(name), "properties", cases));
}

static void set_items(cJSON *properties, const char *key, const char *definition) {
    cJSON *kinds = cJSON_GetObjectItem(cJSON_GetObjectItem(properties, key), "anyOf");
    cJSON_ReplaceItemInObject(cJSON_GetArrayItem(kinds, 0), "items", link_to(definition));
}

// The keys are defined once, and a document, a case and a rule each link to those that they take.
static cJSON *map_with_keys(const Key *shared, const Key *own) {
    cJSON *properties = add_keys(cJSON_CreateObject(), own);
    for (; shared->name; shared++)
        with(properties, shared->name,
             link_to(arena_format(&arena, "keys/$defs/%s", shared->name)));
    return map_of(properties, cJSON_CreateFalse());
}

static const char scalars[] =
    "{\"deferred\": {\"description\": \"An axis's value, such as $size.in or $(2 * n); or null, "
    "which leaves a key out\", \"type\": [\"string\", \"null\"], \"pattern\": \"^\\\\$\"},"
    "\"scalar\": {\"type\": [\"string\", \"number\", \"boolean\", \"null\"]},"
    "\"integer\": {\"type\": [\"integer\", \"string\", \"null\"], \"pattern\": \"^[-+$0-9]\"},"
    "\"number\": {\"type\": [\"number\", \"string\", \"null\"], "
    "\"pattern\": \"^([-+$.0-9]|inf$|nan$)\"},"
    "\"flag\": {\"anyOf\": [{\"enum\": [true, false, 1, 0]}, {\"$ref\": \"#/$defs/deferred\"}]}}";

int main(void) {
    known_impls = impl_list_builtin(&arena);
    definitions = cJSON_Parse(scalars);
    cJSON *keys = add_keys(cJSON_CreateObject(), case_keys), *conditions = cJSON_CreateArray();
    set_items(keys, "rules", "rule");
    with(definitions, "keys", object_of("$defs", keys));
    with(definitions, "rule", map_with_keys(case_keys + KEY_TOLERANCE, rule_keys));
    for (int i = 0; operator_at(i); i++)
        cJSON_AddItemToArray(conditions, operator_condition(operator_at(i)));
    with(definitions, "operators", object_of("allOf", conditions));
    with(definitions, "case",
         with(map_with_keys(case_keys, NULL), "$ref", cJSON_CreateString("#/$defs/operators")));

    cJSON *document = map_with_keys(case_keys, document_keys);
    set_items(cJSON_GetObjectItem(document, "properties"), "cases", "case");
    cJSON_AddStringToObject(document, "$ref", "#/$defs/operators");

    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
    cJSON_AddStringToObject(schema, "$comment", "Generated by tools/schemas/generate.c");
    cJSON_AddStringToObject(schema, "title", "opspec spec");
    described(schema, "Test cases for tensor operators, or the list of values of one axis");
    with(schema, "type", array_of("object array null"));
    with(with(schema, "if", typed("object")), "then", document);
    char *text = cJSON_Print(with(schema, "$defs", definitions));
    int status = puts(text) < 0;
    free(text);
    cJSON_Delete(schema);
    arena_free(&arena);
    return status;
}
