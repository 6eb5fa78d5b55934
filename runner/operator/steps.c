#include "operator/steps.h"

#include "operator/broadcast.h"
#include "operator/map.h"

struct Fused {
    Mapper mapper; // without a rule for `accumulate`
    Broadcast b;   // without a tensor unless the step is binary
    double scale;
};

const Fused *steps_prepare(Reference *reference) {
    const Problem *problem = reference->problem;
    if (problem->step_count == 0)
        return NULL;
    Fused *steps = ARENA_NEW(reference->arena, Fused, problem->step_count);
    for (int i = 0; i < problem->step_count; i++) {
        const Step *step = &problem->steps[i];
        if (step->op)
            steps[i].mapper = mapper_for(reference, step->op, step->attrs, NULL, step->b);
        else
            steps[i].scale = attrs_real(step->attrs, "scale");
        if (step->b)
            steps[i].b = broadcast_to(step->b, &problem->out[0]->shape);
    }
    return steps;
}

// What a kernel may have made of the values by the time that a step computes with them. `table` is
// the roundoff of the one that the step looks them up in, or 0.
static void round_operands(const Model *model, bool step_is_exact, double table, Draft *draft) {
    double error = (step_is_exact ? 0 : model->unit) + model->declared.intermediates + table;
    double underflow = greater(model->stage_underflow, model_underflow_of(model, table));
    if (error == 0)
        return;
    draft_to_interval(draft);
    for (int64_t i = 0; i < draft->count; i++) {
        double size = finite_magnitude(draft->value[i]);
        double reach = size + greater(draft->below[i], draft->above[i]);
        double more = size > model->largest ? NAN : error * size + lesser(reach, underflow);
        draft->below[i] += more;
        draft->above[i] += more;
    }
}

// Adds what it costs if a kernel starts its sum from `scale` times `start`.
static void allow_as_start(const Reference *reference, const double *start, double scale,
                           Draft *draft) {
    double error = reference->model.sum_unit * (double)reference->longest_sum * fabs(scale);
    for (int64_t i = 0; i < draft->count; i++) {
        double more = is_finite(start[i]) ? error * fabs(start[i]) : 0;
        draft->below[i] += more;
        draft->above[i] += more;
    }
}

static void accumulate(const Reference *reference, double scale, Draft *draft) {
    const Tensor *output = reference->out[draft->output];
    const Model *model = &reference->model;
    double old[TILE_SIZE];
    dtype_load(output->dtype, output->data, draft->first, draft->count, old);
    round_operands(model, false, 0, draft);
    allow_as_start(reference, old, scale, draft);

    // The scale is rounded, and so is its product.
    double old_error = (scale == 1 ? 0 : 2 * (model->unit + model->declared.intermediates)) +
                       model_operand_error(model, output->dtype);
    for (int64_t i = 0; i < draft->count; i++) {
        double sum = draft->value[i] + scale * old[i];
        double error = model->unit * fabs(sum) + old_error * fabs(scale * old[i]);
        draft->value[i] = sum;
        draft->below[i] += draft_bound(sum, error, model->flush);
        draft->above[i] += draft_bound(sum, error, model->flush);
    }
}

// The types of the inputs that are neither indices nor conditions, as a set.
static Dtype data_dtypes(const Problem *problem) {
    Dtype dtypes = 0;
    const PortDecl *port = problem->op->inputs;
    for (int i = 0; i < problem->in_count; i++, port += !port->variadic)
        dtypes |= problem->in[i] && !port->fixed ? problem->in[i]->dtype : 0;
    return dtypes;
}

// The type that further arithmetic on the draft wraps in, or 0 if that is real. A computed draft's
// type takes account of all inputs, but a moved one has only that of the input that it came from.
static Dtype integer_type_after(const Reference *reference, const Draft *draft) {
    const Problem *problem = reference->problem;
    if (draft->kind != DRAFT_INTEGER)
        return 0;
    Dtype moved = problem->op->moves_data ? data_dtypes(problem) : 0;
    return integer_type_for(draft->type | moved | step_dtypes(problem) |
                            problem->out[draft->output]->dtype);
}

static void add_to_old(const Reference *reference, Draft *draft) {
    const Tensor *output = reference->out[draft->output];
    Dtype type = integer_type_after(reference, draft);
    if (!type) {
        accumulate(reference, 1, draft);
        return;
    }
    int64_t old[TILE_SIZE];
    dtype_load_integers(output->dtype, output->data, draft->first, draft->count, old);
    for (int64_t i = 0; i < draft->count; i++)
        draft->integers[i] = wrapping_add(draft->integers[i], old[i]);
    draft->type = type;
    draft_wrap(draft);
}

static void map_integers(const Fused *step, Dtype type, Draft *draft) {
    int64_t b[TILE_SIZE];
    if (step->b.tensor)
        broadcast_load_integers(&step->b, draft->first, draft->count, b);
    draft->type = type;
    MapSetting setting = step->mapper.setting;
    map_use_integers(&setting, type);
    step->mapper.rule->integers(&setting, draft->count, draft->integers,
                                step->b.tensor ? b : draft->integers, draft->integers);
    draft_wrap(draft);
}

// Widens the draft's bounds until they hold the step's results at `x`.
static void cover(const Mapper *mapper, const double *x, const double *b, const double *y,
                  Draft *draft) {
    double other[TILE_SIZE], error[TILE_SIZE];
    mapper->rule->values(&mapper->setting, draft->count, x, b ? b : x, other, error);
    for (int64_t i = 0; i < draft->count; i++) {
        bool is_same = other[i] == y[i] || (isnan(other[i]) && isnan(y[i]));
        double change = is_same ? 0 : (other[i] - y[i]) * DRAFT_STRETCH;
        bool is_known = is_finite(change) && !isnan(draft->below[i]);
        draft->below[i] = is_known ? greater(draft->below[i], -change) : NAN;
        draft->above[i] = is_known ? greater(draft->above[i], change) : NAN;
    }
}

// Where the slope changes its sign, the step's extreme lies between the ends of the interval.
static void cover_turns(const Mapper *mapper, const double *low, const double *high,
                        const double *b, Draft *draft) {
    Estimate left[TILE_SIZE], right[TILE_SIZE];
    mapper->rule->slopes(&mapper->setting, draft->count, low, b ? b : low, 0, left);
    mapper->rule->slopes(&mapper->setting, draft->count, high, b ? b : high, 0, right);
    for (int64_t i = 0; i < draft->count; i++) {
        if (left[i].value * right[i].value < 0) {
            double reach = greater(fabs(left[i].value), fabs(right[i].value)) * (high[i] - low[i]);
            *(left[i].value < 0 ? &draft->below[i] : &draft->above[i]) += reach;
        }
    }
}

// Next to a drop, a sawtooth comes nearer to its extremes than the interval's ends do.
static void cover_drops(const Mapper *mapper, const double *low, const double *high,
                        const double *b, Draft *draft) {
    double first[TILE_SIZE], last[TILE_SIZE], error[TILE_SIZE];
    mapper->rule->values(&mapper->setting, draft->count, low, b, first, error);
    mapper->rule->values(&mapper->setting, draft->count, high, b, last, error);
    for (int64_t i = 0; i < draft->count; i++)
        if ((high[i] - low[i]) - (last[i] - first[i]) > fabs(b[i]) / 2)
            draft->below[i] = draft->above[i] = NAN;
}

// Replaces the bounds of the step's operand by what they become around its result `y`.
static void carry_bounds(const Mapper *mapper, const double *b, const double *y, Draft *draft) {
    double low[TILE_SIZE], high[TILE_SIZE], nearest_zero[TILE_SIZE];
    draft_to_interval(draft);
    for (int64_t i = 0; i < draft->count; i++) {
        low[i] = draft->value[i] - draft->below[i];
        high[i] = draft->value[i] + draft->above[i];
        nearest_zero[i] = lesser(greater(0, low[i]), high[i]); // where poles are
        draft->below[i] = draft->above[i] = isnan(draft->below[i] + draft->above[i]) ? NAN : 0;
    }
    cover(mapper, low, b, y, draft);
    cover(mapper, high, b, y, draft);
    cover(mapper, nearest_zero, b, y, draft);
    cover_turns(mapper, low, high, b, draft);
    if (b && mapper->rule->flags & MAP_SAWTOOTH)
        cover_drops(mapper, low, high, b, draft);
    if (b && mapper->rule->flags & MAP_NO_GRADIENT) { // a comparison may change at `b` alone
        for (int64_t i = 0; i < draft->count; i++)
            low[i] = lesser(greater(b[i], low[i]), high[i]);
        cover(mapper, low, b, y, draft);
    }
}

static void map_reals(const Reference *reference, const Fused *step, Draft *draft) {
    int flags = step->mapper.rule->flags;
    double operand[TILE_SIZE], y[TILE_SIZE], error[TILE_SIZE];
    const double *b = step->b.tensor ? operand : NULL;
    if (b)
        broadcast_load(&step->b, draft->first, draft->count, operand);
    draft_to_reals(draft);
    round_operands(&reference->model, flags & MAP_EXACT, step->mapper.table, draft);
    mapper_values(&step->mapper, draft->count, draft->value, b ? b : draft->value, y, error);
    if (draft->kind != DRAFT_EXACT)
        carry_bounds(&step->mapper, b, y, draft);
    memcpy(draft->value, y, (size_t)draft->count * sizeof *y);
    if (flags & MAP_EXACT)
        return;
    for (int64_t i = 0; i < draft->count; i++) {
        draft->below[i] += draft_bound(y[i], error[i], reference->model.flush);
        draft->above[i] += draft_bound(y[i], error[i], reference->model.flush);
    }
    if (b && flags & MAP_ADDS)
        allow_as_start(reference, b, 1, draft);
}

static void apply_step(const Reference *reference, const Fused *step, Draft *draft) {
    const MapRule *rule = step->mapper.rule;
    Dtype type = integer_type_after(reference, draft);
    if (!rule)
        accumulate(reference, step->scale, draft);
    else if (type && rule->flags & MAP_INTEGERS)
        map_integers(step, type, draft);
    else
        map_reals(reference, step, draft);
}

void steps_apply(const Reference *reference, const Fused *steps, Draft *draft) {
    const Problem *problem = reference->problem;
    int step_count = draft->output == 0 ? problem->step_count : 0;
    bool adds = problem->write_add[draft->output];
    for (int i = 0; i < step_count; i++)
        apply_step(reference, &steps[i], draft);
    if (adds)
        add_to_old(reference, draft);
    if (step_count > 0 || adds) { // these judge answers as they were before
        draft->accepts = NULL;
        draft->review = NULL;
    }
}
