// What an operator declares, once. Checking, listing, the schema and the docs all come from it.
#pragma once

#include "operator/further.h"

typedef enum AttrType {
    ATTR_INT,
    ATTR_FLAG, // true, false, 1 or 0; held as an integer
    ATTR_REAL,
    ATTR_TEXT,
    ATTR_INTS,
    ATTR_REALS,
    ATTR_DTYPE, // text: the type's own name, however the spec spelt it
} AttrType;

typedef struct AttrDecl {
    const char *name;
    AttrType type;
    const char *help;
    const char *fallback; // a scalar's default as a spec would write it: "-1", "false", "linear"
    bool required;        // with neither this nor a default, it may be absent
    const char *choices;  // for text, between spaces; NULL takes any
} AttrDecl;

typedef struct PortDecl {
    const char *name;
    const char *help;
    Dtype dtypes;     // the types it may have
    Dtype fixed;      // indices and conditions: the type it has unless it names one itself
    bool optional;    // an input that may be absent; an output that exists when a case names it
    bool variadic;    // a list of tensors; only the last port can be
    bool sparse;      // a sparse matrix, always
    bool settled;     // an output whose type is the shape rule's, and no other
    bool no_gradient; // an input without one although it is real and dense
    bool nonzero;     // an input that makes no sense as 0, so that `shrink` puts no zeros in it
} PortDecl;

// One line of a formula: the names that it defines, between commas, and their expression.
typedef struct FormulaLine {
    const char *names, *text;
} FormulaLine;

typedef struct FormulaPlace {
    int line; // from 1; 0 for none
    bool in_names;
    int offset, length; // bytes
} FormulaPlace;

// The shape rule's question and answer.
typedef struct Inference {
    const Attr *attrs;
    Tensor *const *in; // shapes and types only; as in Problem
    int in_count;

    // The forward outputs, one a port. Each comes with the port's fixed type or else that of the
    // first input without one, and gets its shape from the rule. The spec may change the type.
    Tensor *out;
    int out_count;
    Arena *arena; // for a rule with a variadic output, which replaces `out`

    const char *culprit; // after a refusal: the attribute or input to point at, or NULL
    Text why;
    bool is_unbuilt; // the case is valid but opspec cannot judge it, so no error can be expected

    const Operator *op;
    FormulaPlace place; // after a formula's refusal
} Inference;

// Both give false, for the rule to return. `cpu` refuses with the operator's name, ": " and this.
PRINTF_LIKE(3) bool infer_invalid(Inference *call, const char *culprit, const char *format, ...);
#define infer_unbuilt(call, ...) ((call)->is_unbuilt = true, infer_invalid(call, __VA_ARGS__))

typedef struct Reference Reference;
typedef struct MapRule MapRule;

struct Operator {
    const char *name;
    const char *summary;
    const PortDecl *inputs, *outputs; // each ends with {0}
    const AttrDecl *attrs;            // likewise; NULL if there is none
    const char *example;              // the `inputs` and `attrs` of a starter spec, as YAML
    bool moves_data;                  // it computes nothing, so the sign of a zero counts

    // In both directions, each result is a sum of inputs or of products of two, with no other
    // factor than its real attributes. On small whole numbers it is then exact, and is probed so.
    bool adds_products;

    // Its kernels compare, select or clamp, which easily loses a NaN. So it gets `nan_runs`.
    bool may_lose_nan;

    // Its kernels may look for the least of many elements, which only a very low poison spoils.
    bool may_seek_least;

    // Which of several right answers a kernel took decides what all its outputs must hold. So the
    // reference runs for each, and makes the same choice as the problem's `answers` if it is right.
    bool follows_answers;

    // The data of its inputs must agree with each other, as lengths must with a page table. So
    // `expose` gets them last to first, after all that the spec wrote. One to come has no `data`.
    bool exposes_last_first;

    // No bound would be sharp, so its reference gives none. It adds rounding errors to its own
    // steps when the problem's `run` asks for them, and the judge measures how far those move the
    // results.
    bool is_measured;

    bool (*infer)(Inference *call);

    // Optional. Reworks the standard fill of input `slot`, which the spec left to the operator,
    // so that it exposes faults. Earlier inputs already have their data.
    void (*expose)(const Problem *problem, int slot, uint64_t key);

    // Optional, if `expose` has rows of the first input take turns at kinds of data.
    RowKinds (*row_kinds)(const Problem *problem);

    const FurtherRun *further_runs; // optional; ends with {0}

    // Optional. Says why the data are invalid, as with an index out of range, or gives NULL. Such a
    // case must expect an error, and no reference runs on it.
    const char *(*refuse_data)(const Problem *problem, Arena *arena);

    // Optional, where arithmetic and not memory bounds its speed: the multiplications and additions
    // of the plain algorithm, in the problem's direction. It may not read the tensors' data.
    double (*operations)(const Problem *problem);

    // Optional, if the reference's scratch memory grows with the case: about the most bytes of it,
    // on so many threads. scratch.h has the drivers'.
    double (*scratch)(const Problem *problem, int threads);

    void (*forward)(Reference *reference);
    void (*backward)(Reference *reference); // NULL if it has no gradient

    // An element-wise operator of one or two inputs has this, and can be a fused step.
    const MapRule *map;

    const FormulaLine *formula; // if it is one: see formula/formula.h. Ends with {0}
};

// What a folder of ops/ exports, as `<folder>_family`.
typedef struct Family {
    const Operator *operators;
    int count;
} Family;

// For ops/registry.c, before main() starts. The list ends with NULL.
void operators_register(const Family *const *list);

// Operator number `index`, or NULL past the last.
const Operator *operator_at(int index);
const Operator *operator_find(const char *name);

// An operator that a spec declares is named so. Without a formula, it has no shape rule and no
// reference.
#define CUSTOM_PREFIX "custom."
bool operator_is_custom(const Operator *op);

// Whether going backward takes a gradient for each output, not only for the first.
static inline bool operator_has_every_dy(const Operator *op) {
    return op->formula || operator_is_custom(op);
}

// What its kernels are called: its name without that prefix.
const char *operator_kernel_name(const Operator *op);

// What `refuse_data` says, after the operator's name; or NULL.
const char *problem_data_fault(const Problem *problem, Arena *arena);

// What has the shape of the first forward output, in either direction.
const Tensor *problem_result(const Problem *problem);

// For the `operations` of an operator that adds up so many products of its first two inputs: 2 for
// each, and going backward as many for each of the two that has a gradient.
double problem_product_operations(const Problem *problem, double products);

// Whether going backward gives a gradient for this input.
bool port_has_gradient(const PortDecl *port, Dtype dtype);

// The declared default, which must exist.
Attr attr_default(Arena *arena, const AttrDecl *decl);
