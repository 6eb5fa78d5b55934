// The rounding errors that the steps of a formula and those of a Python baseline get alike.
// docs/formulas.md has the method. Nothing here branches, so that loops over it vectorise.
#pragma once

#include <math.h>

#include "tensor/bits.h"
#include "tensor/dtype.h"

// In 32 bits, which vectors can multiply.
static inline uint32_t noise_hash(uint64_t wide) {
    uint32_t bits = (uint32_t)wide;
    bits = (bits ^ bits >> 16) * 0x21F0AAAD;
    bits = (bits ^ bits >> 15) * 0x735A2D97;
    return bits ^ bits >> 15;
}

// From 0.75 to 1.25 with either sign, so that two errors of one size seldom cancel.
static inline double noise_factor(uint64_t key) {
    double spread = (int32_t)noise_hash(key) * 0x1p-32;
    return spread + copysign(0.75, spread);
}

// How one run stores values in f16 or bf16.
typedef struct Storing {
    double roundoff, underflow, smallest, largest;
    uint64_t lost_bits, key;
    uint64_t shift;    // of its steps from the type's own, in a double's last bits
    double steps_from; // 0 if it rounds to those steps, and infinity if it errs at random
    double overflow;   // what a value past the range becomes
} Storing;

// Real rounding makes near values equal, which errors at random never do. So the first run rounds
// as an unfused kernel would, and every fourth after it to steps that lie elsewhere. Some
// conversions saturate, and so do a quarter of the runs.
static inline Storing storing_for(Dtype dtype, int64_t run, uint64_t key) {
    const DtypeInfo *info = dtype_info(dtype);
    uint64_t lost_bits = ((uint64_t)1 << (53 - info->precision)) - 1;
    return (Storing){dtype_roundoff(dtype),
                     dtype_spacing(dtype, 0) / 2,
                     ldexp(1, info->min_exponent),
                     info->highest,
                     lost_bits,
                     key,
                     run == 1 ? 0 : key & lost_bits,
                     run % 4 == 1 ? 0 : INFINITY,
                     run % 4 == 2 ? info->highest : INFINITY};
}

// The nearest value of the type if its range had no end, and its values lay `shift` bits lower.
static inline double storing_nearest(Storing type, double size, uint64_t shift) {
    uint64_t bits = double_bits(size < type.smallest ? size + type.smallest : size);
    double near = double_from_bits(((bits + shift + type.lost_bits / 2) & ~type.lost_bits) - shift);
    return size < type.smallest ? near - type.smallest : near;
}

// The error depends on the magnitude alone, since equal values round alike. A value that only the
// errors of f32 keep from fitting, as after a product with 1, loses nothing more.
static inline double storing_apply(Storing type, double value) {
    double size = fabs(value), underflow = size < type.underflow ? size : type.underflow;
    bool moves = fabs(storing_nearest(type, size, 0) - size) > 0x1p-20 * size;
    double error =
        (type.roundoff * size + underflow) * noise_factor(type.key ^ double_bits(size) >> 36);
    double moved = size >= type.steps_from ? storing_nearest(type, size, type.shift) : size + error;
    moved = !moves ? size : moved > 0 ? moved : 0;
    moved = moved > type.largest * (1 + type.roundoff / 2) ? type.overflow : moved;
    return size < INFINITY ? copysign(moved, value) : value;
}

// The error of adding `count` random terms in an order that does not depend on them, from the
// magnitude of their sum and the sum of their squares. Partial sums then stay near `reach`. Terms
// of one sign with few digits round with a bias, and those that differ by less than a step alike.
static inline double typical_adding(double unit, double count, double total, double squares) {
    double reach = sqrt(squares) + total, step = 2 * unit * total * count;
    bool are_alike = squares * count - total * total < step * step;
    // Where terms cancel, what is left of the sum is no drift.
    double drift = total > 3 * sqrt(squares) ? total : 0;
    return unit * ((3 + 1.5 * sqrt(count)) * reach + count * drift * (are_alike ? 0.5 : 0.0625));
}
