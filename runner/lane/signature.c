#include "lane/signature.h"

static bool has_default_value(const Attr *attr, const AttrDecl *decl, Arena *arena) {
    if (!decl->fallback)
        return false;
    Attr fallback = attr_default(arena, decl);
    if (attr->kind == OPSPEC_ATTR_TEXT)
        return strcmp(attr->text, fallback.text) == 0;
    return attr->count == 1 && attr->reals[0] == fallback.reals[0];
}

static void add_attrs(const Problem *problem, Arena *arena, Signature *signature) {
    Strings unchanged = {0};
    for (const AttrDecl *decl = problem->op->attrs; decl && decl->name; decl++) {
        const Attr *attr = opspec_find(problem->attrs, decl->name);
        strings_add(&signature->attrs, arena, decl->name);
        if (decl->type == ATTR_FLAG)
            strings_add(&signature->flags, arena, decl->name);
        if (attr && has_default_value(attr, decl, arena))
            strings_add(&unchanged, arena, decl->name);
    }
    for (const Attr *attr = problem->attrs; attr; attr = attr->next)
        if (!strings_have(&unchanged, attr->name))
            strings_add(&signature->changed, arena, attr->name);
}

Signature signature_of(const Case *test_case, Arena *arena) {
    const Problem *problem = &test_case->problem;
    Signature signature = {0};
    for (const PortDecl *port = problem->op->inputs; port->name; port++) {
        strings_add(&signature.inputs, arena, port->name);
        if (port->variadic)
            strings_add(&signature.lists, arena, port->name);
    }
    for (const PortDecl *port = problem->op->outputs; port->name; port++)
        if (port->optional)
            strings_add(&signature.optional, arena, port->name);
    for (int i = 0; i < test_case->operand_count; i++)
        if (test_case->operands[i].is_retyped)
            strings_add(&signature.retyped, arena, test_case->operands[i].tensor.name);
    add_attrs(problem, arena, &signature);
    return signature;
}
