// UNARY(name, flags of map.h, (fields of Operator), formula)
//
// The formula reads `x`, the attributes as attr[0], attr[1], ..., and the unit roundoffs `u` and `U`
// of docs/numerics.md. It sets `y`, the most that a correct kernel is off by as `error`, and the
// derivative `dx`, an Estimate. With MAP_INTEGERS it also sets `whole` from `n`, the integer x.

UNARY(identity, MAP_EXACT | MAP_INTEGERS,
      (.summary = "Copies x; with another layout or type for y, a reorder",
       .implementations = "cpu onednn torch torch-cuda onnxruntime", .moves_data = true, TAKES(DTYPES_ALL)),
      y = x;
      dx = exactly(1);
      whole = n;)

UNARY(relu, MAP_EXACT | MAP_INTEGERS,
      (.summary = "max(x, 0); NaN stays NaN",
       .implementations = "cpu onednn torch torch-cuda onnxruntime", TAKES(DTYPES_REAL)),
      y = x < 0 ? 0 : x;
      dx = x == 0 ? between(0, 0, 1) : within(x > 0, isnan(x) ? UNKNOWN : 0);
      whole = n < 0 && !is_unsigned ? 0 : n;)
