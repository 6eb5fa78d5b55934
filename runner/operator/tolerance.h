// How near a result must come. Specs state it and the judge applies it.
#pragma once

typedef enum ToleranceKind {
    TOLERANCE_AUTO, // the reference's own interval for each element
    TOLERANCE_EXACT,
    TOLERANCE_CLOSE, // |y - r| <= atol + rtol * |r|
    TOLERANCE_ULP,
    TOLERANCE_L2, // the error's norm over the baseline's
} ToleranceKind;

typedef struct Tolerance {
    ToleranceKind kind;
    double atol, rtol;
    double limit; // for ulp and l2
} Tolerance;
