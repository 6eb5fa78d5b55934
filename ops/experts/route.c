// moe_route. Where a kernel's choice for a token is right, its weights are held to that choice.
#include "operator/split.h"
#include "ops/experts/experts.h"
#include "ops/softmax/softmax.h"
#include "ops/top_k/ranking.h"

typedef struct Token {
    Row row; // the probabilities, and their relative errors before any is stored
    double *logits;
    Denominator total;
    Candidate *ranked; // the experts, best first
    bool *is_taken;
    int64_t k, *chosen;
} Token;

// A kernel may rank the probabilities after it has stored them in the narrow type.
static double blur_of(const Model *model, const Token *token, int64_t expert) {
    double relative = token->row.bound[expert] + 2 * model->unit + model->narrow;
    return token->row.value[expert] * relative + model->underflow + model->flush;
}

// Each choice must be a new expert, and none that is left may be surely better.
static bool is_right_choice(const Model *model, Token *token) {
    const double *p = token->row.value;
    memset(token->is_taken, 0, (size_t)token->row.length);
    const Candidate *best = token->ranked;
    for (int64_t i = 0; i < token->k; i++) {
        int64_t expert = token->chosen[i];
        if (expert < 0 || expert >= token->row.length || token->is_taken[expert])
            return false;
        while (token->is_taken[best->index])
            best++;
        if (p[best->index] - p[expert] >
            blur_of(model, token, best->index) + blur_of(model, token, expert))
            return false;
        token->is_taken[expert] = true;
    }
    return true;
}

static void choose(const Reference *reference, int64_t number, Token *token) {
    const Problem *problem = reference->problem;
    const Tensor *answer = problem->answers ? &problem->answers[ROUTE_EXPERTS] : NULL;
    if (answer && answer->data && !problem->demands_usual_ties) {
        dtype_load_integers(answer->dtype, answer->data, number * token->k, token->k,
                            token->chosen);
        if (is_right_choice(&reference->model, token))
            return;
    }
    for (int64_t i = 0; i < token->k; i++)
        token->chosen[i] = token->ranked[i].index;
}

static void emit_weights(Reference *reference, int64_t number, const Token *token) {
    const Model *model = &reference->model;
    const double *p = token->row.value, *errors = token->row.bound;
    double divisor = 1, shared = token->total.error + 2 * model->unit + 2 * model->narrow;
    double underflow = model->underflow + model_underflow_of(model, model->declared.table);
    if (attrs_int(reference->attrs, "normalize")) {
        double blur = 0;
        divisor = 0;
        for (int64_t i = 0; i < token->k; i++) {
            divisor += p[token->chosen[i]];
            blur += blur_of(model, token, token->chosen[i]);
        }
        shared = blur / divisor + (double)token->k * model->sum_unit + 6 * model->unit +
                 2 * model->narrow;
    }
    for (int64_t i = 0; i < token->k; i++) {
        double weight = p[token->chosen[i]] / divisor;
        reference_put(
            reference, ROUTE_WEIGHTS, number * token->k + i,
            within(weight, weight * (errors[token->chosen[i]] + shared) + underflow / divisor));
    }
}

static void route_tokens(Reference *reference, Part tokens, const void *context) {
    (void)context;
    const Tensor *logits = reference->in[0];
    int64_t count = logits->shape.sizes[1], k = attrs_int(reference->attrs, "k");
    double *memory = REFERENCE_SCRATCH(reference, double, 3 * count);
    Token token = {
        {.length = count, .in = {memory}, .value = memory + count, .bound = memory + 2 * count},
        memory,
        .ranked = REFERENCE_SCRATCH(reference, Candidate, count),
        .is_taken = REFERENCE_SCRATCH(reference, bool, count),
        .k = k,
        .chosen = REFERENCE_SCRATCH(reference, int64_t, k)};
    for (int64_t number = tokens.first; number < tokens.end; number++) {
        if (reference_expired(reference, count))
            return;
        dtype_load(logits->dtype, logits->data, number * count, count, token.logits);
        token.total = softmax_exponentiate(reference, &token.row);
        for (int64_t i = 0; i < count; i++) {
            token.row.value[i] /= token.total.value;
            token.ranked[i] = (Candidate){~real_key(token.logits[i]), i};
        }
        sort_candidates(token.ranked, count);
        choose(reference, number, &token);
        emit_weights(reference, number, &token);
        reference_emit_integers(
            reference, (Tile){ROUTE_EXPERTS, number * k, k, .integers = token.chosen}, OPSPEC_I64);
    }
}

void moe_route_reference(Reference *reference) {
    const Shape *shape = &reference->in[0]->shape;
    reference_split(reference, shape->sizes[0], 8 * shape->sizes[1], route_tokens, NULL);
}
