#include "worker/float_mode.h"

#include <fenv.h>

#if defined(__x86_64__)
#include <pmmintrin.h>
#elif defined(__aarch64__)
#include <fpu_control.h>
#endif

FloatMode float_mode(void) {
    FloatMode mode = {fegetround(), fegetround(), .traps = fegetexcept()};
#if defined(__x86_64__)
    // <fenv.h> reads only the x87 unit. The vector unit has the same fields at other bits.
    mode.rounding = (int)_MM_GET_ROUNDING_MODE() >> 3;
    mode.traps |= (int)(_MM_GET_EXCEPTION_MASK() ^ _MM_MASK_MASK) >> 7;
    mode.flushes_results = _MM_GET_FLUSH_ZERO_MODE();
    mode.flushes_operands = _MM_GET_DENORMALS_ZERO_MODE();
#elif defined(__aarch64__)
    enum { FLUSH_HALVES = 1 << 19, FLUSH = 1 << 24 };
    fpu_control_t control;
    _FPU_GETCW(control);
    mode.flushes_results = control & (FLUSH | FLUSH_HALVES);
#endif
    return mode;
}

static const char *name_rounding(int rounding) {
    switch (rounding) {
    case FE_TOWARDZERO:
        return "toward zero";
    case FE_UPWARD:
        return "upward";
    case FE_DOWNWARD:
        return "downward";
    default:
        return "to nearest";
    }
}

bool float_mode_compare(FloatMode from, FloatMode to, Text *change) {
    const struct {
        bool differs;
        const char *name, *state;
    } controls[] = {
        {to.rounding != from.rounding || to.long_rounding != from.long_rounding,
         "the rounding mode set",
         name_rounding(to.rounding != from.rounding ? to.rounding : to.long_rounding)},
        {to.flushes_results != from.flushes_results, "flush-to-zero",
         to.flushes_results ? "on" : "off"},
        {to.flushes_operands != from.flushes_operands, "denormals-are-zero",
         to.flushes_operands ? "on" : "off"},
        {to.traps != from.traps, "floating-point traps", to.traps ? "on" : "off"},
    };
    bool differs = false;
    for (size_t i = 0; i < LENGTH(controls); i++) {
        if (controls[i].differs)
            text_format(change, "%s%s %s", differs ? " and " : "", controls[i].name,
                        controls[i].state);
        differs |= controls[i].differs;
    }
    return differs;
}
