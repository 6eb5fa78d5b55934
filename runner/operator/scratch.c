#include "operator/scratch.h"

#include "operator/sum.h"

double scratch_scalars(Tensor *const *tensors, int count) {
    double scalars = 0;
    for (int i = 0; i < count; i++)
        scalars += tensors[i] ? (double)tensor_scalars(tensors[i]) : 0;
    return scalars;
}

double scratch_of_moves(const Problem *problem, int threads) {
    (void)threads;
    return problem->backward ? sizeof(Sum) * scratch_scalars(problem->out, problem->out_count) : 0;
}

double scratch_of_broadcasts(const Problem *problem, int threads) {
    (void)threads;
    double bytes = 0;
    for (int i = 0; problem->backward && i < problem->out_count; i++)
        if (problem->out[i] && tensor_count(problem->out[i]) != tensor_count(problem->dy[0]))
            bytes += sizeof(Sum) * (double)tensor_scalars(problem->out[i]);
    return bytes;
}

double scratch_of_terms(const Problem *problem, int threads) {
    (void)threads;
    double read = scratch_scalars(problem->in, problem->in_count) +
                  scratch_scalars(problem->dy, problem->dy_count);
    return sizeof(double) * read + sizeof(Sum) * scratch_scalars(problem->out, problem->out_count);
}
