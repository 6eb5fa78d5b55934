#include "shrink/write.h"

#include <inttypes.h>

#include "shrink/spell.h"

typedef struct Writer {
    const Repro *repro;
    const Shape *shapes;
    Detail detail;
    Text *out;

    // Outputs take their types, and gradients their layouts, from the inputs by default. So once
    // any tensor differs from the rest, each must say its own.
    bool mixes_types, has_layouts;
} Writer;

static bool is_contiguous(const ReproTensor *tensor) {
    return strcmp(tensor->layout, "contiguous") == 0;
}

// Each of a tensor's keys starts with ", ", and this puts them in braces.
static void add_braced(Text *out, Text *keys) {
    text_format(out, "{%s}", keys->length ? keys->data + 2 : "");
    text_free(keys);
}

static void add_sparse(const Writer *writer, const Tensor *tensor, Text *keys) {
    const Sparse *sparse = tensor->sparse;
    text_format(keys, ", sparse: {format: %s, ", sparse->format == OPSPEC_CSR ? "csr" : "coo");
    if (writer->repro->is_generated || writer->detail == DETAIL_OUTLINE) {
        double share = (double)sparse->count / (double)MAX(shape_count(&tensor->shape), 1);
        text_format(keys, "density: %.2g}", writer->repro->is_generated ? MIN(share, 1) : 0);
        return;
    }
    text_add(keys, "indices: [");
    for (int64_t i = 0; i < sparse->count; i++)
        text_format(keys, "%s[%d, %d]", i ? ", " : "", sparse->rows[i], sparse->columns[i]);
    text_add(keys, "]}");
}

static void add_sharing(const Writer *writer, const ReproTensor *tensor, Text *keys) {
    text_add(keys, tensor->role == ROLE_OUTPUT ? ", write: {inplace: " : ", same_as: ");
    spell_text(keys, writer->repro->tensors[tensor->shares].tensor.name);
    text_add(keys, tensor->role == ROLE_OUTPUT ? "}" : "");
}

static void add_tensor(const Writer *writer, int index) {
    const ReproTensor *described = &writer->repro->tensors[index];
    const Tensor *tensor = &described->tensor;
    Text keys = {0};
    if (described->shares != NOT_SHARED) {
        add_sharing(writer, described, &keys);
        add_braced(writer->out, &keys);
        return;
    }
    if (repro_writes_shape(writer->repro, described))
        text_format(&keys, ", shape: %s", shape_text(&writer->shapes[index]).text);
    if (writer->mixes_types)
        text_format(&keys, ", dtype: %s", dtype_name(tensor->dtype));
    bool is_gradient = writer->repro->backward && described->role == ROLE_OUTPUT;
    if (!is_contiguous(described) || (is_gradient && writer->has_layouts))
        text_format(&keys, ", layout: %s", described->layout);
    if (described->write_add)
        text_add(&keys, ", write: add");
    if (described->is_scratch)
        text_add(&keys, ", scratch: true");
    if (tensor->sparse)
        add_sparse(writer, tensor, &keys);
    if (writer->repro->is_generated) {
        spell_fill(&keys, &described->fill, tensor->dtype);
    } else if (tensor->data && writer->detail == DETAIL_FULL) {
        text_add(&keys, ", values: ");
        spell_values(&keys, tensor);
    }
    add_braced(writer->out, &keys);
}

static size_t port_length(const char *name) {
    return strcspn(name, "[");
}

// Whether the tensor is a later item of the same list as the one before it.
static bool continues_list(const Repro *repro, int index) {
    if (index == 0 || index == repro->tensor_count)
        return false;
    const char *name = repro->tensors[index].tensor.name;
    return strncmp(name, repro->tensors[index - 1].tensor.name, port_length(name) + 1) == 0;
}

static void add_ports(const Writer *writer, const char *key, bool are_outputs) {
    const Repro *repro = writer->repro;
    text_format(writer->out, "%s:\n", key);
    for (int i = 0; i < repro->tensor_count; i++) {
        Role role = repro->tensors[i].role;
        if (role == ROLE_STEP || (role == ROLE_OUTPUT) != are_outputs)
            continue;
        const char *name = repro->tensors[i].tensor.name;
        if (!continues_list(repro, i))
            text_format(writer->out, "  %.*s:", (int)port_length(name), name);
        text_add(writer->out, name[port_length(name)] ? "\n    - " : " ");
        add_tensor(writer, i);
        text_add(writer->out, continues_list(repro, i + 1) ? "" : "\n");
    }
}

// Going backward, a custom operator is still declared by its forward outputs.
static void add_forward_outputs(const Writer *writer) {
    const Repro *repro = writer->repro;
    for (const PortDecl *port = repro->op->outputs; port->name; port++) {
        text_format(writer->out, "  %s: {", port->name);
        for (int i = 0; i < repro->tensor_count; i++)
            if (repro->tensors[i].role == ROLE_DY &&
                repro_writes_shape(repro, &repro->tensors[i]) &&
                strcmp(repro->tensors[i].tensor.name + 1, port->name) == 0)
                text_format(writer->out, "shape: %s", shape_text(&writer->shapes[i]).text);
        text_add(writer->out, "}\n");
    }
}

static void add_formula(const Repro *repro, Text *out) {
    const FormulaLine *line = operator_is_custom(repro->op) ? repro->op->formula : NULL;
    for (text_add(out, line ? "formula:\n" : ""); line && line->names; line++) {
        text_add(out, "  ");
        spell_text(out, line->names);
        text_add(out, ": ");
        spell_text(out, line->text);
        text_add(out, "\n");
    }
}

// A lone `y` with nothing to say of it goes without saying.
static void add_outputs(const Writer *writer) {
    Text text = {0};
    Writer aside = *writer;
    aside.out = &text;
    add_ports(&aside, "outputs", true);
    bool is_custom = operator_is_custom(writer->repro->op);
    if (is_custom && writer->repro->backward)
        add_forward_outputs(&aside);
    const char *entry = strchr(text.data + strlen("outputs:"), ':');
    if (is_custom || (entry && strcmp(entry, ": {}\n") != 0))
        text_add(writer->out, text.data);
    text_free(&text);
}

static void add_steps(const Writer *writer) {
    const Repro *repro = writer->repro;
    text_add(writer->out, repro->step_count ? "post:\n" : "");
    for (int step = 0, next = 0; step < repro->step_count; step++) {
        const Operator *op = repro->steps[step].op;
        text_format(writer->out, "  - {op: %s", op ? op->name : "accumulate");
        if (repro->steps[step].attrs) {
            text_add(writer->out, ", attrs: ");
            spell_attrs(writer->out, repro->steps[step].attrs);
        }
        if (op && op->inputs[1].name) {
            while (repro->tensors[next].role != ROLE_STEP)
                next++;
            text_add(writer->out, ", b: ");
            add_tensor(writer, next++);
        }
        text_add(writer->out, "}\n");
    }
}

static void add_expected_outputs(const Repro *repro, Text *out) {
    text_add(out, "  outputs:\n");
    for (int i = 0; i < repro->tensor_count; i++) {
        const ReproTensor *output = &repro->tensors[i];
        if (output->role != ROLE_OUTPUT || !repro->expected[output->slot].data)
            continue;
        const char *name = output->tensor.name;
        if (!continues_list(repro, i))
            text_format(out, "    %.*s:", (int)port_length(name), name);
        text_add(out, name[port_length(name)] ? "\n      - " : " ");
        spell_values(out, &repro->expected[output->slot]);
        text_add(out, continues_list(repro, i + 1) ? "" : "\n");
    }
}

static void add_attrs(Text *out, const char *key, const Attr *attrs) {
    if (!attrs)
        return;
    text_format(out, "%s: ", key);
    spell_attrs(out, attrs);
    text_add(out, "\n");
}

// Where the data are written out, an emulated GPU's order of threads still follows the seed.
static void add_seeds(const Repro *repro, Text *out) {
    if (repro->seed_count > 1)
        text_format(out, "matrix: {seed: {from: %" PRIu64 ", to: %" PRIu64 "}}\nseed: $seed\n",
                    repro->seed, repro->seed + (uint64_t)repro->seed_count - 1);
    else if (repro->is_generated || repro->implementation->emulated)
        text_format(out, "seed: %" PRIu64 "\n", repro->seed);
}

void repro_write(const Repro *repro, const Shape *shapes, Detail detail, Text *out) {
    Writer writer = {repro, shapes, detail, out};
    Dtype dtype = repro->tensors[0].tensor.dtype;
    for (int i = 0; i < repro->tensor_count; i++) {
        writer.mixes_types |= repro->tensors[i].tensor.dtype != dtype;
        writer.has_layouts |= !is_contiguous(&repro->tensors[i]);
    }
    text_format(out, "op: %s\nimplementations: [", repro->op->name);
    spell_text(out, repro->implementation->name);
    text_format(out, "]\ndtype: %s\n%s", dtype_name(dtype),
                repro->backward ? "direction: backward\n" : "");
    if (repro->baseline) {
        text_add(out, "baseline: ");
        spell_text(out, repro->baseline);
        text_add(out, "\n");
    }
    add_ports(&writer, "inputs", false);
    add_formula(repro, out);
    add_outputs(&writer);
    add_attrs(out, "attrs", repro->attrs);
    add_steps(&writer);
    add_attrs(out, "options", repro->options);
    text_add(out, repro->judging);
    if (repro->timeout > 0)
        text_format(out, "timeout: %g\n", repro->timeout);
    add_seeds(repro, out);
    for (int i = 1; i <= repro->earlier_count; i++)
        text_format(out, "%scall-%d%s", i == 1 ? "after: [" : ", ", i,
                    i == repro->earlier_count ? "]\n" : "");
    if (repro->expected || *repro->expecting)
        text_format(out, "expect:\n%s", repro->expecting);
    if (repro->expected)
        add_expected_outputs(repro, out);
}
