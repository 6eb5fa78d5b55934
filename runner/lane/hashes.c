#include "lane/hashes.h"

#include "base/hash.h"

typedef struct Hashing {
    const Case *test_case;
    Entry *const *entries;
    bool has_inputs;
    uint64_t of_inputs;
} Hashing;

static uint64_t add_tensor(const Tensor *tensor, uint64_t hash) {
    const Sparse *sparse = tensor->sparse;
    if (sparse) {
        hash = XXH3_64bits_withSeed(sparse->rows, (size_t)sparse->count * sizeof(int32_t), hash);
        hash = XXH3_64bits_withSeed(sparse->columns, (size_t)sparse->count * sizeof(int32_t), hash);
    }
    return XXH3_64bits_withSeed(tensor->data, tensor_bytes(tensor), hash);
}

static uint64_t hash_inputs(const Case *test_case) {
    uint64_t hash = 0;
    for (int i = 0; i < test_case->operand_count; i++) {
        const Operand *operand = &test_case->operands[i];
        if (operand_has_data(operand))
            hash = add_tensor(&operand->tensor, hash);
    }
    return hash;
}

static void hash_outputs(const Tensor *outputs, int count, Result *result) {
    result->has_output_hash = outputs != NULL;
    result->output_hash = 0;
    for (int i = 0; outputs && i < count; i++)
        if (outputs[i].data)
            result->output_hash = add_tensor(&outputs[i], result->output_hash);
}

// The first item is the inputs, and each other an entry.
static void hash_items(Part items, void *context) {
    Hashing *hashing = context;
    if (items.first == 0 && hashing->has_inputs)
        hashing->of_inputs = hash_inputs(hashing->test_case);
    for (int64_t i = MAX(items.first, 1); i < items.end; i++) {
        const Entry *entry = hashing->entries[i - 1];
        hash_outputs(entry->exchange.outputs, hashing->test_case->problem.out_count, entry->result);
    }
}

static bool is_large(const Case *test_case) {
    for (int i = 0; i < test_case->operand_count; i++)
        if (tensor_count(&test_case->operands[i].tensor) > PARALLEL_GRAIN)
            return true;
    return false;
}

// One hash cannot be cut into parts, so several are taken side by side.
void record_hashes(const Bout *bout, bool has_inputs, Entry *const *entries, int count) {
    Hashing hashing = {bout->test_case, entries, has_inputs};
    if (count)
        parallel_for((Loop){1 + count, is_large(bout->test_case) ? 1 : 1 + count}, hash_items,
                     &hashing);
    for (int i = 0; i < count; i++) {
        entries[i]->result->has_input_hash = true;
        entries[i]->result->input_hash = hashing.of_inputs;
    }
}
