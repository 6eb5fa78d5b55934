#include "tensor/packing.h"

#include <strings.h>

enum { WORD = 8 };                   // 4-bit elements in an i32
enum { BLOCK = 32, SCALE_SIZE = 2 }; // ggml's: so many elements follow an f16
enum { TILE_LINES = 128, TILE_SCALES = 4 };

typedef struct Extent {
    int64_t rows, columns;
} Extent;

static int64_t block_size(Dtype dtype) {
    return SCALE_SIZE + BLOCK * dtype_bits(dtype) / 8;
}

static int64_t block_number(Extent size, int64_t row, int64_t column) {
    return column * (size.rows / BLOCK) + row / BLOCK;
}

// The even columns of a word come first.
static int64_t in_awq(Extent size, int64_t row, int64_t column) {
    return row * size.columns + column / WORD * WORD + column % WORD / 2 + column % 2 * (WORD / 2);
}

static int64_t in_gptq(Extent size, int64_t row, int64_t column) {
    return (row / WORD * size.columns + column) * WORD + row % WORD;
}

static int64_t in_rows(Extent size, int64_t row, int64_t column) {
    return row * size.columns + column;
}

// The low halves of the bytes hold the first half of the block.
static int64_t in_q4_0(Extent size, int64_t row, int64_t column) {
    int64_t byte = block_number(size, row, column) * block_size(OPSPEC_I4) + SCALE_SIZE;
    return 2 * (byte + row % (BLOCK / 2)) + row % BLOCK / (BLOCK / 2);
}

static int64_t in_q8_0(Extent size, int64_t row, int64_t column) {
    return block_number(size, row, column) * block_size(OPSPEC_I8) + SCALE_SIZE + row % BLOCK;
}

// Within a tile, lines that are 32 apart lie side by side.
static int64_t in_tiles(int64_t scales, int64_t line, int64_t scale) {
    int64_t tile = line / TILE_LINES * DIVIDE_UP(scales, TILE_SCALES) + scale / TILE_SCALES;
    int64_t place = line % 32 * (TILE_LINES / 32) + line % TILE_LINES / 32;
    return (tile * TILE_LINES + place) * TILE_SCALES + scale % TILE_SCALES;
}

static int64_t in_128x4(Extent size, int64_t row, int64_t column) {
    return in_tiles(size.columns, row, column);
}

static int64_t in_4x128(Extent size, int64_t row, int64_t column) {
    return in_tiles(size.rows, column, row);
}

typedef struct Format {
    const char *name;
    Dtype dtypes;    // that it packs
    Dtype word;      // that it stores them in; 0 for their own
    Extent multiple; // that the last two axes must be of
    int added;       // to each element's bits

    // Where an element of a matrix lies, counted in elements.
    int64_t (*place)(Extent size, int64_t row, int64_t column);
} Format;

enum { BYTE_SCALES = OPSPEC_F8E8M0 | OPSPEC_F8E4M3FN };

static const Format formats[] = {
    [PACKING_AWQ] = {"awq", OPSPEC_U4, OPSPEC_I32, {1, WORD}, 0, in_awq},
    [PACKING_GPTQ] = {"gptq", OPSPEC_U4, OPSPEC_I32, {WORD, 1}, 0, in_gptq},
    [PACKING_GPTQ_ZEROS] = {"gptq_zeros", OPSPEC_U4, OPSPEC_I32, {1, WORD}, -1, in_rows},
    [PACKING_Q4_0] = {"q4_0", OPSPEC_I4, OPSPEC_U8, {BLOCK, 1}, 8, in_q4_0},
    [PACKING_Q8_0] = {"q8_0", OPSPEC_I8, OPSPEC_U8, {BLOCK, 1}, 0, in_q8_0},
    [PACKING_128X4] = {"tiles_128x4", BYTE_SCALES, 0, {1, 1}, 0, in_128x4},
    [PACKING_4X128] = {"tiles_4x128", BYTE_SCALES, 0, {1, 1}, 0, in_4x128},
};

Packing packing_parse(const char *name) {
    for (Packing packing = PACKING_NONE + 1; packing < LENGTH(formats); packing++)
        if (strcasecmp(formats[packing].name, name) == 0)
            return packing;
    return PACKING_NONE;
}

const char *packing_name(Packing packing) {
    return formats[packing].name;
}

static bool has_scales(Packing packing) {
    return packing == PACKING_Q4_0 || packing == PACKING_Q8_0;
}

int packing_block_rows(Packing packing) {
    return has_scales(packing) ? BLOCK : 0;
}

const Tensor *packing_find_scales(const Operand *operands, int count, int index) {
    const char *name = operands[index].tensor.name;
    size_t length = strlen(name);
    for (const Operand *other = operands; other < operands + count; other++)
        if (other->role == ROLE_INPUT && strncmp(other->tensor.name, name, length) == 0 &&
            strcmp(other->tensor.name + length, "_scale") == 0)
            return &other->tensor;
    return NULL;
}

static Extent extent_of(const Shape *shape) {
    return (Extent){shape->sizes[shape->rank - 2], shape->sizes[shape->rank - 1]};
}

static Shape with_extent(Shape shape, Extent extent) {
    shape.sizes[shape.rank - 2] = extent.rows;
    shape.sizes[shape.rank - 1] = extent.columns;
    return shape;
}

static Extent stored_extent(Packing packing, const Tensor *tensor) {
    Extent size = extent_of(&tensor->shape), multiple = formats[packing].multiple;
    if (has_scales(packing))
        return (Extent){size.columns, size.rows / BLOCK * block_size(tensor->dtype)};
    if (packing == PACKING_128X4)
        return (Extent){ROUND_UP(size.rows, TILE_LINES), ROUND_UP(size.columns, TILE_SCALES)};
    if (packing == PACKING_4X128)
        return (Extent){ROUND_UP(size.columns, TILE_LINES), ROUND_UP(size.rows, TILE_SCALES)};
    return (Extent){size.rows / multiple.rows, size.columns / multiple.columns};
}

static bool scales_fit(const Tensor *tensor, const Tensor *scales, Text *why) {
    Extent size = extent_of(&tensor->shape);
    Shape wanted = with_extent(tensor->shape, (Extent){size.rows / BLOCK, size.columns});
    if (scales && !scales->sparse && scales->dtype == OPSPEC_F16 &&
        shape_equal(&scales->shape, &wanted))
        return true;
    text_format(why, "its blocks hold their scales, so %s_scale must be f16 of shape %s",
                tensor->name, shape_text(&wanted).text);
    return false;
}

bool packing_fits(Packing packing, const Tensor *tensor, const Tensor *scales, Text *why) {
    const Format *format = &formats[packing];
    if (!(format->dtypes & tensor->dtype)) {
        text_format(why, "%s is %s, and the layout is for", tensor->name,
                    dtype_name(tensor->dtype));
        for (Dtype left = format->dtypes; left; left &= left - 1)
            text_format(why, "%s %s", left == format->dtypes ? "" : " or", dtype_name(left));
        return false;
    }
    if (tensor->shape.rank < 2) {
        text_add(why, "it needs two axes or more");
        return false;
    }
    Extent size = extent_of(&tensor->shape), multiple = format->multiple;
    if (size.rows % multiple.rows || size.columns % multiple.columns) {
        text_format(why, "the number of %s must be a multiple of %d",
                    multiple.rows > 1 ? "rows" : "columns",
                    (int)(multiple.rows * multiple.columns));
        return false;
    }
    return !has_scales(packing) || scales_fit(tensor, scales, why);
}

static void store_elements(const Format *format, Extent size, bool are_halves, const uint8_t *from,
                           uint8_t *to) {
    for (int64_t row = 0; row < size.rows; row++) {
        for (int64_t column = 0; column < size.columns; column++) {
            int64_t at = format->place(size, row, column);
            int bits = *from++ + format->added;
            if (are_halves)
                to[at / 2] |= (uint8_t)((bits & 15) << at % 2 * 4);
            else
                to[at] = (uint8_t)bits;
        }
    }
}

static void store_scales(Extent size, Dtype dtype, const uint8_t *from, uint8_t *to) {
    for (int64_t row = 0; row < size.rows; row += BLOCK)
        for (int64_t column = 0; column < size.columns; column++, from += SCALE_SIZE)
            memcpy(to + block_number(size, row, column) * block_size(dtype), from, SCALE_SIZE);
}

// Without its data.
static Tensor as_stored(Packing packing, const Tensor *tensor) {
    return (Tensor){tensor->name, formats[packing].word ? formats[packing].word : tensor->dtype,
                    with_extent(tensor->shape, stored_extent(packing, tensor))};
}

size_t packing_bytes(Packing packing, const Tensor *tensor) {
    Tensor stored = as_stored(packing, tensor);
    return tensor_bytes(&stored);
}

Tensor packing_store(Packing packing, const Tensor *tensor, const Tensor *scales, Arena *arena) {
    const Format *format = &formats[packing];
    Tensor stored = as_stored(packing, tensor);
    stored.data = arena_alloc(arena, 1, tensor_bytes(&stored) + 1);
    Extent size = extent_of(&tensor->shape);
    int64_t area = size.rows * size.columns, count = area ? tensor_count(tensor) / area : 0;
    for (int64_t i = 0; i < count; i++) {
        uint8_t *to = (uint8_t *)stored.data + (int64_t)tensor_bytes(&stored) / count * i;
        store_elements(format, size, dtype_bits(tensor->dtype) == 4,
                       (const uint8_t *)tensor->data + i * area, to);
        if (has_scales(packing))
            store_scales(size, tensor->dtype,
                         (const uint8_t *)scales->data + i * area / BLOCK * SCALE_SIZE, to);
    }
    return stored;
}
