#include "cli/starter.h"

#include <strings.h>

static void print_heading(const Operator *op, const char *mark, const char *language) {
    printf("%s %s: %s.\n", mark, op->name, op->summary);
    printf("%s It gives zeros, and so fails, until your kernel takes their place.\n", mark);
    printf("%s   opspec new %s > %s.yaml\n", mark, op->name, op->name);
    printf("%s   opspec run %s.yaml --plugin mine.%s\n", mark, op->name, language);
}

static void print_python(const Operator *op) {
    printf("import numpy as np\n\n\ndef %s(\n", op->name);
    bool is_starred = false;
    for (const PortDecl *port = op->inputs; port->name; port++) {
        if (port->optional && !is_starred)
            puts("    *,");
        is_starred |= port->optional;
        printf("    %s%s,  # %s%s\n", port->name, port->optional ? "=None" : "", port->help,
               port->variadic ? " (a list)" : "");
    }
    if (!is_starred)
        puts("    *,");
    for (const AttrDecl *attr = op->attrs; attr && attr->name; attr++)
        printf("    %s,  # %s\n", attr->name, attr->help);
    puts("    outputs,  # The name, shape and dtype of each result; drop it if you need none\n):");
    fputs("    # Return", stdout);
    for (const PortDecl *port = op->outputs; port->name; port++)
        printf("%s %s%s", port == op->outputs ? "" : ",", port->name,
               port->optional ? " if it is wanted" : "");
    puts(".\n    return [np.zeros(y.shape, y.dtype) for y in outputs if y]");
}

static void print_ports(const PortDecl *ports, const char *list) {
    for (const PortDecl *port = ports; port->name; port++) {
        int slot = (int)(port - ports);
        if (port->variadic)
            printf("    opspec_tensor *const *%s = &call->%s[%d]; // %s, up to call->%s_count\n",
                   port->name, list, slot, port->help, list);
        else
            printf("    const opspec_tensor *%s = call->%s[%d]; // %s%s\n", port->name, list, slot,
                   port->help, port->optional ? "; may be NULL" : "");
    }
}

static void print_attr(const AttrDecl *attr) {
    const char *name = attr->name;
    bool is_list = attr->type == ATTR_INTS || attr->type == ATTR_REALS;
    if (is_list || !(attr->fallback || attr->required))
        printf("    const opspec_attr *%s = opspec_find(call->attrs, \"%s\");", name, name);
    else if (attr->type == ATTR_TEXT)
        printf("    const char *%s = opspec_text(call, \"%s\");", name, name);
    else if (attr->type == ATTR_REAL)
        printf("    double %s = opspec_real(call, \"%s\");", name, name);
    else
        printf("    int64_t %s = opspec_int(call, \"%s\");", name, name);
    printf(" // %s\n", attr->help);
}

static const char *element_type(const PortDecl *port) {
    if (!port->fixed)
        return "float";
    int size = dtype_info(port->fixed)->size;
    return size == 8 ? "int64_t" : size == 4 ? "int32_t" : size == 2 ? "int16_t" : "uint8_t";
}

static void print_zeros(const PortDecl *port, bool on_gpu) {
    const char *tensor = port->variadic ? "part" : port->name, *type = element_type(port);
    const char *indent = port->variadic ? "        " : "    ";
    if (port->variadic)
        printf("    for (int item = 0; item < call->out_count; item++) {\n"
               "        const opspec_tensor *part = %s[item];\n",
               port->name);
    if (on_gpu)
        printf("%sfill_zeros<<<64, 256>>>((%s *)%s->data, %s->count);\n", indent, type, tensor,
               tensor);
    else
        printf("%sfor (int64_t i = 0; i < %s->count; i++)\n%s    ((%s *)%s->data)[i] = 0;\n",
               indent, tensor, indent, type, tensor);
    if (port->variadic)
        puts("    }");
}

static void print_compiled(const Operator *op, bool on_gpu) {
    puts("#include <opspec/kernel.h>\n");
    if (on_gpu)
        puts("template <typename T> __global__ void fill_zeros(T *data, int64_t count) {\n"
             "    int64_t step = gridDim.x * blockDim.x;\n"
             "    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step)\n"
             "        data[i] = 0;\n}\n\n"
             "// Each tensor's `data` is a device pointer. opspec waits for what is launched.");
    printf("OPSPEC_KERNEL(%s, .dtypes = OPSPEC_F32) {\n", op->name);
    puts("    if (call->invalid)\n        return opspec_invalid(call, \"%s\", call->invalid);");
    print_ports(op->inputs, "in");
    print_ports(op->outputs, "out");
    for (const AttrDecl *attr = op->attrs; attr && attr->name; attr++)
        print_attr(attr);
    puts("");
    for (const PortDecl *port = op->outputs; port->name; port++)
        if (!port->optional)
            print_zeros(port, on_gpu);
    puts("    return OPSPEC_OK;\n}");
}

bool print_starter(const Operator *op, const char *language) {
    if (strcasecmp(language, "py") == 0) {
        print_heading(op, "#", "py");
        print_python(op);
        return true;
    }
    bool on_gpu = strcasecmp(language, "cu") == 0;
    if (!on_gpu && strcasecmp(language, "c") != 0)
        return false;
    print_heading(op, "//", on_gpu ? "cu" : "c");
    print_compiled(op, on_gpu);
    return true;
}
