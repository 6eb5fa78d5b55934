// Right kernels for own.yaml, which compute in f32 and round once.
#include <math.h>
#include <string.h>

#include <opspec/kernel.h>

enum { ROW = 4096 };

static void load(const opspec_tensor *tensor, int64_t first, int64_t n, float *row) {
    for (int64_t i = 0; tensor->dtype == OPSPEC_BF16 && i < n; i++) {
        uint32_t bits = (uint32_t)((const uint16_t *)tensor->data)[first + i] << 16;
        memcpy(&row[i], &bits, sizeof bits);
    }
    if (tensor->dtype == OPSPEC_F32)
        memcpy(row, (const float *)tensor->data + first, (size_t)n * sizeof *row);
}

static void store(const opspec_tensor *tensor, int64_t first, int64_t n, const float *row) {
    for (int64_t i = 0; tensor->dtype == OPSPEC_BF16 && i < n; i++) {
        uint32_t bits;
        memcpy(&bits, &row[i], sizeof bits);
        ((uint16_t *)tensor->data)[first + i] = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
    if (tensor->dtype == OPSPEC_F32)
        memcpy((float *)tensor->data + first, row, (size_t)n * sizeof *row);
}

OPSPEC_KERNEL(add_rms_norm, .dtypes = OPSPEC_F32 | OPSPEC_BF16) {
    float row[ROW], residual[ROW], scale[ROW];
    if (call->in[0]->shape[1] != ROW)
        return opspec_unsupported(call, "rows of %d only", ROW);
    load(call->in[2], 0, ROW, scale);
    for (int64_t first = 0; first < call->in[0]->count; first += ROW) {
        load(call->in[0], first, ROW, row);
        load(call->in[1], first, ROW, residual);
        float squares = 0;
        for (int i = 0; i < ROW; i++) {
            row[i] += residual[i];
            squares += row[i] * row[i];
        }
        store(call->out[1], first, ROW, row);
        float factor = 1 / sqrtf(squares / ROW + (float)opspec_real(call, "epsilon"));
        for (int i = 0; i < ROW; i++)
            row[i] *= factor * scale[i];
        store(call->out[0], first, ROW, row);
    }
    return OPSPEC_OK;
}

OPSPEC_KERNEL(capped_softmax, .dtypes = OPSPEC_F32 | OPSPEC_BF16) {
    float row[ROW];
    if (call->in[0]->shape[1] != ROW)
        return opspec_unsupported(call, "rows of %d only", ROW);
    for (int64_t first = 0; first < call->in[0]->count; first += ROW) {
        load(call->in[0], first, ROW, row);
        float total = 0;
        for (int i = 0; i < ROW; i++)
            total += row[i] = expf(30 * tanhf(row[i] / 30));
        for (int i = 0; i < ROW; i++)
            row[i] /= total;
        store(call->out[0], first, ROW, row);
    }
    return OPSPEC_OK;
}
