#include "operator/terms.h"
#include "ops/sparse_matmul/sparse_matmul.h"

static void list(Terms *terms, Reference *reference, int64_t group) {
    (void)group;
    const Sparse *a = reference->in[0]->sparse;
    const int64_t *b = reference->in[1]->shape.sizes;
    bool adjoint_a = attrs_int(reference->attrs, "adjoint_a");
    bool adjoint_b = attrs_int(reference->attrs, "adjoint_b");
    int64_t columns = b[!adjoint_b];
    for (int64_t entry = 0; entry < a->count && !reference_expired(reference, columns); entry++) {
        int64_t row = adjoint_a ? a->columns[entry] : a->rows[entry];
        int64_t k = adjoint_a ? a->rows[entry] : a->columns[entry];
        for (int64_t j = 0; j < columns; j++)
            terms_add_product(terms, row * columns + j, entry,
                              adjoint_b ? j * b[1] + k : k * b[1] + j);
    }
}

void sparse_matmul_reference(Reference *reference) {
    TermsRule rule = {list, .groups = 1,
                      .conjugates = {attrs_int(reference->attrs, "adjoint_a"),
                                     attrs_int(reference->attrs, "adjoint_b")}};
    terms_run(reference, &rule);
}
