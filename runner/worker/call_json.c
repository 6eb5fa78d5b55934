#include "worker/call_json.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>

static void add_string(const char *string, Text *json) {
    text_add(json, "\"");
    for (const char *c = string; *c; c++) {
        if (*c == '"' || *c == '\\' || (unsigned char)*c < ' ')
            text_format(json, "\\u%04x", *c);
        else
            text_add_bytes(json, c, 1);
    }
    text_add(json, "\"");
}

static void add_strings(const Strings *strings, Text *json) {
    text_add(json, ",[");
    for (int i = 0; i < strings->count; i++) {
        text_add(json, i ? "," : "");
        add_string(strings->items[i], json);
    }
    text_add(json, "]");
}

static void add_integers(const int64_t *values, int64_t count, Text *json) {
    for (int64_t i = 0; i < count; i++)
        text_format(json, "%s%" PRId64, i ? "," : "", values[i]);
}

// A plug-in may have set a locale with a decimal comma.
static void add_real(double value, Text *json) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0), own = uselocale(plain);
    text_format(json, "%.16e", value);
    freelocale(uselocale(own));
}

static void add_reals(const double *values, int64_t count, Text *json) {
    for (int64_t i = 0; i < count; i++) {
        text_add(json, i ? "," : "");
        if (isfinite(values[i]))
            add_real(values[i], json);
        else
            text_add(json, isnan(values[i]) ? "NaN" : values[i] > 0 ? "Infinity" : "-Infinity");
    }
}

void attrs_to_json(const Attr *attrs, Text *json) {
    text_add(json, "{");
    for (const Attr *attr = attrs; attr; attr = attr->next) {
        add_string(attr->name, json);
        text_add(json, attr->is_list ? ":[" : ":");
        if (attr->kind == OPSPEC_ATTR_TEXT)
            add_string(attr->text, json);
        else if (attr->kind == OPSPEC_ATTR_INT)
            add_integers(attr->ints, attr->count, json);
        else
            add_reals(attr->reals, attr->count, json);
        text_add(json, attr->is_list ? "]" : "");
        text_add(json, attr->next ? "," : "");
    }
    text_add(json, "}");
}

// The bytes that a tensor spans, and how many elements of them lie before its first one.
static void add_memory(const opspec_tensor *tensor, Text *json) {
    int64_t before = 0, after = 0, size = dtype_info(tensor->dtype)->size;
    for (int axis = 0; tensor->count && axis < tensor->rank; axis++) {
        int64_t reach = (tensor->shape[axis] - 1) * tensor->strides[axis];
        before -= MIN(reach, 0);
        after += MAX(reach, 0);
    }
    text_format(json, "%" PRIdPTR ",%" PRId64 ",%" PRId64, (intptr_t)tensor->data - before * size,
                tensor->count ? (before + after + 1) * size : 0, before);
}

static void add_tensor(const opspec_tensor *tensor, Text *json) {
    if (!tensor) {
        text_add(json, "null");
        return;
    }
    text_add(json, "[");
    add_string(tensor->name, json);
    text_format(json, ",\"%s\",[", dtype_name(tensor->dtype));
    add_integers(tensor->shape, tensor->rank, json);
    text_add(json, "],[");
    add_integers(tensor->strides, tensor->rank, json);
    text_add(json, "],");
    add_memory(tensor, json);
    text_add(json, tensor->write_add ? ",true" : ",false");
    text_format(json, ",\"%s\"", tensor->packing ? tensor->packing : "");
    const opspec_sparse *sparse = tensor->sparse;
    if (sparse) {
        text_format(json, ",[\"%s\",%s,", sparse->format == OPSPEC_CSR ? "csr" : "coo",
                    sparse->sorted ? "true" : "false");
        const opspec_tensor *parts[] = {sparse->rows, sparse->columns, sparse->values};
        for (size_t i = 0; i < LENGTH(parts); i++) {
            add_tensor(parts[i], json);
            text_add(json, i + 1 < LENGTH(parts) ? "," : "]");
        }
    }
    text_add(json, "]");
}

static void add_tensors(opspec_tensor *const *tensors, int count, Text *json) {
    text_add(json, ",[");
    for (int i = 0; i < count; i++) {
        text_add(json, i ? "," : "");
        add_tensor(tensors[i], json);
    }
    text_add(json, "]");
}

static void add_steps(const opspec_step *steps, Text *json) {
    text_add(json, ",[");
    for (const opspec_step *step = steps; step; step = step->next) {
        text_format(json, "[\"%s\",", step->op);
        attrs_to_json(step->attrs, json);
        text_add(json, ",");
        add_tensor(step->b, json);
        text_add(json, step->next ? "]," : "]");
    }
    text_add(json, "]");
}

// The case's own types of the outputs, or of all other operands, by name.
static void add_own_types(const Request *request, bool of_outputs, Text *json) {
    const char *comma = "";
    text_add(json, ",{");
    for (int i = 0; request->rounding.dtypes && i < request->operand_count; i++) {
        if ((request->operands[i].role == ROLE_OUTPUT) != of_outputs)
            continue;
        text_add(json, comma);
        add_string(request->operands[i].tensor.name, json);
        text_format(json, ":\"%s\"", dtype_name(request->rounding.dtypes[i]));
        comma = ",";
    }
    text_add(json, "}");
}

static void add_rounding(const Request *request, Text *json) {
    const Rounding *rounding = &request->rounding;
    text_format(json, ",[%d,%" PRIu64 ",%s,\"%s\"", rounding->run, request->order,
                rounding->is_random ? "true" : "false",
                rounding->intermediates ? dtype_name(rounding->intermediates) : "");
    add_own_types(request, false, json);
    add_own_types(request, true, json);
    text_add(json, "]");
}

void call_to_json(const opspec_call *call, const Request *request, Text *json) {
    const Signature *signature = &request->signature;
    text_format(json, "[\"%s%s\",%s,", call->op, call->backward ? "_backward" : "",
                call->invalid ? "true" : "false");
    attrs_to_json(call->attrs, json);
    text_add(json, ",");
    attrs_to_json(call->options, json);
    add_tensors(call->in, call->in_count, json);
    add_tensors(call->dy, call->dy_count, json);
    add_tensors(call->out, call->out_count, json);
    add_steps(call->post, json);
    const opspec_precision *precision = &call->precision;
    text_add(json, ",[");
    add_reals((double[]){precision->accumulate, precision->operands, precision->intermediates}, 3,
              json);
    text_format(json, "],%d", (int)signature->duty);
    add_strings(&signature->inputs, json);
    add_strings(&signature->lists, json);
    add_strings(&signature->attrs, json);
    add_strings(&signature->flags, json);
    add_strings(&signature->changed, json);
    add_strings(&signature->optional, json);
    add_strings(&signature->retyped, json);
    text_add(json, signature->tries_inplace ? ",true" : ",false");
    add_rounding(request, json);
    text_add(json, "]");
}
