// BINARY(name, flags of map.h, (fields of Operator), formula)
//
// The formula reads `a` and `b`, the attributes as attr[0], attr[1], ..., and the unit roundoffs `u`
// and `U` of docs/numerics.md. It sets `y`, the most that a correct kernel is off by as `error`, and
// the derivatives `da` and `db`, which are Estimates. With MAP_INTEGERS it also sets `whole` from
// `n` and `m`, the integers a and b.

BINARY(add, MAP_INTEGERS | MAP_ADDS,
       (.summary = "a + b, with broadcasting",
        .implementations = "onednn torch torch-cuda onnxruntime", TAKES(DTYPES_REAL)),
       y = a + b;
       error = u * fabs(y);
       da = db = exactly(1);
       whole = wrapping_add(n, m);)
