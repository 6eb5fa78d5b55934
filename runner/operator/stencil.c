#include "operator/stencil.h"

#include "operator/cubic.h"

// The pixel that stands in at `index`, or -1 for a zero.
static inline int64_t pixel_at(const SamplerRule *rule, int64_t length, int64_t index) {
    if (index >= 0 && index < length)
        return index;
    if (rule->outside == OUTSIDE_ZEROS || length == 0)
        return -1;
    if (rule->outside == OUTSIDE_BORDER || length == 1)
        return index < 0 ? 0 : length - 1;
    int64_t period = 2 * (length - rule->aligns_corners);
    int64_t phase = (index % period + period) % period;
    return phase < length ? phase : period - phase - !rule->aligns_corners;
}

static inline void add_tap(const SamplerRule *rule, int64_t length, StencilTap tap, Piece *piece) {
    tap.pixel = pixel_at(rule, length, tap.pixel);
    if (tap.pixel >= 0)
        piece->taps[piece->count++] = tap;
}

static void make_piece(const SamplerRule *rule, int64_t length, double position, int64_t cell,
                       Piece *piece) {
    double past = position - (double)cell;
    piece->count = 0;
    if (rule->interpolation == INTERPOLATE_NEAREST) {
        add_tap(rule, length, (StencilTap){cell, 1}, piece);
    } else if (rule->interpolation == INTERPOLATE_LINEAR) {
        add_tap(rule, length, (StencilTap){cell, 1 - past, -1}, piece);
        add_tap(rule, length, (StencilTap){cell + 1, past, 1}, piece);
    } else {
        for (int i = -1; i <= 2; i++) {
            StencilTap tap = {cell + i, cubic_weight(SAMPLER_CUBIC_A, past - i),
                              cubic_slope(SAMPLER_CUBIC_A, past - i),
                              cubic_roundings(SAMPLER_CUBIC_A, 0.5 - i)};
            add_tap(rule, length, tap, piece);
        }
    }
}

// Beyond the outer pixel's centre, a kernel that clamps the position reads its neighbour too.
static void add_idle_neighbour(int64_t length, Stencil *stencil) {
    for (int i = 0; i < stencil->count; i++) {
        Piece *piece = &stencil->pieces[i];
        if (piece->count == 2 && piece->taps[0].pixel == piece->taps[1].pixel) {
            stencil->is_sure = false;
            if (length > 1)
                piece->taps[piece->count++] = (StencilTap){piece->taps[0].pixel ? length - 2 : 1};
        }
    }
}

static int64_t cell_of(const SamplerRule *rule, double position) {
    return (int64_t)(rule->interpolation == INTERPOLATE_NEAREST ? rint(position) : floor(position));
}

void stencil_at(const SamplerRule *rule, const Model *model, int64_t length, Spot spot,
                Stencil *stencil) {
    double last = (double)(length - 1), reach = rule->interpolation == INTERPOLATE_CUBIC ? 2 : 1;
    double position = spot.at * stencil_scale(rule, length) + last / 2;
    double roundings = rule->outside == OUTSIDE_REFLECTION ? 3 : 2;
    double slack = roundings * sampler_unit(model) * (double)length * (1 + spot.size);
    bool is_far = position + slack < -reach || position - slack > last + reach;
    if (is_far && rule->outside != OUTSIDE_REFLECTION && spot.size * (last + 1) < model->largest) {
        position = position < 0 ? -reach - 0.5 : last + reach + 0.5;
        slack = 0;
    }
    stencil->count = 0;
    stencil->place = PLACE_VAGUE;
    if (!(slack < 0.5))
        return;

    int64_t cell = cell_of(rule, position), low = cell_of(rule, position - slack);
    int64_t other = low != cell ? low : cell_of(rule, position + slack);
    make_piece(rule, length, position, cell, &stencil->pieces[stencil->count++]);
    if (other != cell)
        make_piece(rule, length, position, other, &stencil->pieces[stencil->count++]);
    stencil->slack = slack;
    stencil->is_sure = other == cell;
    stencil->place =
        stencil->is_sure && stencil->pieces[0].count == 0 ? PLACE_OUTSIDE : PLACE_INSIDE;
    if (rule->interpolation == INTERPOLATE_LINEAR)
        add_idle_neighbour(length, stencil);
}
