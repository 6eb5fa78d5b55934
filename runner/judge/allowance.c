#include "judge/allowance.h"

#include <math.h>

static const double nothing[TILE_SIZE];

void round_values(Dtype dtype, const double *values, int64_t count, double *rounded) {
    double stored[TILE_SIZE];
    dtype_store(dtype, stored, 0, count, values);
    dtype_load(dtype, stored, 0, count, rounded);
}

static void find_centre(const Check *check, const Tile *tile, Allowance *allowance) {
    Dtype dtype = check->actual->dtype;
    bool is_wide = dtype & (OPSPEC_I64 | OPSPEC_U64);
    allowance->centre = tile->value;
    allowance->integers = is_wide ? tile->integers : NULL;
    if (check->expected) {
        const void *data = check->expected->data;
        dtype_load(check->expected->dtype, data, tile->first, tile->count, allowance->centre_room);
        allowance->centre = allowance->centre_room;
        allowance->integers = is_wide ? (const int64_t *)data + tile->first : NULL;
    }
    for (int64_t i = 0; tile->allows_nan && check->standard == STANDARD_BASELINE && i < tile->count;
         i++)
        if (isnan(allowance->centre_room[i]))
            allowance->centre_room[i] = tile->value[i];
    if (!check_is_unrounded(check))
        return;
    // Ulps count from the nearest value, and an integer output's right value is an integer.
    ToleranceKind kind = check->tolerance.kind;
    bool is_distance = kind == TOLERANCE_CLOSE || kind == TOLERANCE_L2;
    if (kind == TOLERANCE_ULP || (is_distance && !dtype_info(dtype)->precision)) {
        round_values(dtype, allowance->centre, tile->count, allowance->centre_room);
        allowance->centre = allowance->centre_room;
    }
}

// Two correct results differ by at most the width of the reference's interval, before or after
// its ends are rounded.
static double spread(const Check *check, const Tile *tile, int64_t i) {
    double below = tile->below[i], above = tile->above[i];
    if (isnan(below) || isnan(above))
        return check->standard == STANDARD_EXPECTED ? 0 : NAN;
    if (!isfinite(tile->value[i]))
        return 0;
    if (check->standard == STANDARD_EXPECTED)
        below = above = MIN(below, above);
    if (check_is_unrounded(check))
        return below + above;
    Dtype dtype = check->actual->dtype;
    const DtypeInfo *info = dtype_info(dtype); // an infinite end would let every value pass
    double high = fmin(dtype_round(dtype, tile->value[i] + above), info->highest);
    double low = fmax(dtype_round(dtype, tile->value[i] - below), info->lowest);
    return fmax(below + above, high - low);
}

static void find_widths(const Check *check, const Tile *tile, Allowance *allowance) {
    const Tolerance *tolerance = &check->tolerance;
    const double *centre = allowance->centre;
    double *width = allowance->below_room;
    allowance->below = allowance->above = width;
    if (tolerance->kind == TOLERANCE_CLOSE) {
        for (int64_t i = 0; i < tile->count; i++)
            width[i] =
                isfinite(centre[i]) ? tolerance->atol + tolerance->rtol * fabs(centre[i]) : 0;
    } else if (tolerance->kind == TOLERANCE_ULP) {
        for (int64_t i = 0; i < tile->count; i++)
            width[i] = tolerance->limit * dtype_spacing(check->actual->dtype, centre[i]);
    } else if (tolerance->kind != TOLERANCE_AUTO || !tile->below) {
        allowance->below = allowance->above = nothing;
    } else if (check->standard == STANDARD_REFERENCE) {
        allowance->below = tile->below;
        allowance->above = tile->above;
    } else {
        for (int64_t i = 0; i < tile->count; i++)
            width[i] = spread(check, tile, i);
    }
}

// Whether correct kernels differ on `result` for having overflowed: the reference's interval holds
// both that and finite values. In a type without infinity, they saturate or store NaN.
static bool is_overflow_in_doubt(Dtype dtype, const Tile *tile, int64_t i, double result) {
    double value = tile->value[i];
    double low = value - (tile->below ? tile->below[i] : 0);
    double high = value + (tile->below ? tile->above[i] : 0);
    if (isnan(result))
        return isfinite(value) && dtype_lacks(dtype, value < 0 ? low : high);
    return isinf(result) &&
           (dtype_round(dtype, low) == result) != (dtype_round(dtype, high) == result);
}

// Between two results, such an overflow counts as the end of the range.
static void allow_overflow(const Check *check, const Tile *tile, Allowance *allowance) {
    Dtype dtype = check->actual->dtype;
    double actual[TILE_SIZE], *centre = allowance->centre_room;
    dtype_load(dtype, check->actual->data, tile->first, tile->count, actual);
    for (int64_t i = 0; i < tile->count; i++) {
        if (!isfinite(actual[i]) == !isfinite(centre[i]))
            continue;
        bool is_actual_finite = isfinite(actual[i]);
        double finite = is_actual_finite ? actual[i] : centre[i];
        double end = tile->value[i] < 0 ? dtype_info(dtype)->lowest : dtype_info(dtype)->highest;
        if (is_overflow_in_doubt(dtype, tile, i, is_actual_finite ? centre[i] : actual[i]) &&
            fabs(finite - end) <= allowance->below[i])
            centre[i] = actual[i];
    }
}

// A value was rounded to its type, printed, and rounded again when it was read. Digits finer than
// the type's come back to the same value; coarser ones may be off by a step more.
static void allow_printing(const Check *check, int64_t count, Allowance *allowance) {
    for (int64_t i = 0; i < count; i++) {
        double step = dtype_spacing(check->actual->dtype, allowance->centre[i]);
        double slack = check->print_error + (2 * check->print_error >= step ? step : 0);
        allowance->above_room[i] = allowance->above[i] + slack;
        allowance->below_room[i] = allowance->below[i] + slack;
    }
    allowance->below = allowance->below_room;
    allowance->above = allowance->above_room;
}

static void spare_doubts(const Tile *tile, Allowance *allowance) {
    for (int64_t i = 0; i < tile->count; i++)
        allowance->below_room[i] = isnan(tile->below[i]) ? NAN : allowance->below[i];
    allowance->below = allowance->above = allowance->below_room;
}

void find_allowance(const Check *check, const Tile *tile, Allowance *allowance) {
    find_centre(check, tile, allowance);
    find_widths(check, tile, allowance);
    if (check->print_error > 0 && dtype_info(check->actual->dtype)->precision)
        allow_printing(check, tile->count, allowance);
    ToleranceKind kind = check->tolerance.kind;
    if (kind != TOLERANCE_AUTO && check->spares_doubts && tile->below)
        spare_doubts(tile, allowance);
    if (kind == TOLERANCE_AUTO && !check_is_unrounded(check))
        allow_overflow(check, tile, allowance);
    allowance->rounds = (kind == TOLERANCE_AUTO || kind == TOLERANCE_EXACT) &&
                        check_is_unrounded(check) && !allowance->integers;
}
