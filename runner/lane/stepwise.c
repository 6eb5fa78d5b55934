// A framework runs a formula as its users would: one call for each step, each in its own type.
#include "formula/formula.h"
#include "formula/program.h"
#include "lane/call.h"

typedef struct Stepwise {
    Machine machine;
    JobState *job;
    const ImplState *impl;
    int64_t repeat;
    KernelRun run; // of the last step
    double seconds;
    Arena *arena;
} Stepwise;

static Dtype own_type(Dtype dtype) {
    return dtype;
}

static void add_operands(Call *call, Role role, Tensor *const *tensors, int count,
                         const PortDecl *port, Arena *arena) {
    for (int slot = 0; slot < count; slot++, port += !port->variadic) {
        if (!tensors[slot])
            continue;
        Operand operand = {.tensor = *tensors[slot],
                           .layout = layout_contiguous(&tensors[slot]->shape),
                           .role = role,
                           .slot = slot,
                           .shares = NOT_SHARED,
                           .fixed_type = port->fixed};
        if (role == ROLE_OUTPUT)
            operand.tensor.data = NULL;
        *ARENA_PUSH(arena, call->operands, call->operand_count) = operand;
    }
}

static KernelRun call_step(const Stepwise *stepwise, const Problem *step, Arena *arena) {
    const Operator *op = step->op;
    const Implementation *implementation = stepwise->impl->implementation;
    if (op == copy_operator())
        return (KernelRun){.outputs = step->in[0], .was_fresh = stepwise->run.was_fresh};
    if (!implementation_has(implementation, op))
        return (KernelRun){.reply = {OPSPEC_UNSUPPORTED, "it lacks this operator"}};
    Call call = {step};
    add_operands(&call, ROLE_INPUT, step->in, step->in_count, op->inputs, arena);
    add_operands(&call, ROLE_DY, step->dy, step->dy_count, op->outputs, arena);
    add_operands(&call, ROLE_OUTPUT, step->out, step->out_count,
                 step->backward ? op->inputs : op->outputs, arena);
    Request request =
        make_request(stepwise->job, stepwise->impl, &call, DUTY_KERNEL, stepwise->repeat);
    return call_worker(stepwise->job, stepwise->impl, &request, arena);
}

// The run's texts must outlast the step.
static const char *keep_failure(Stepwise *stepwise, const Problem *step) {
    Arena *arena = stepwise->arena;
    KernelRun *run = &stepwise->run;
    run->outputs = NULL;
    run->printed = arena_string(arena, run->printed);
    run->reply.trace = arena_string(arena, run->reply.trace);
    run->reply.damage = arena_string(arena, run->reply.damage);
    run->reply.message = arena_format(arena, "in the step %s%s: %s", step->op->name,
                                      step->backward ? ", backward" : "",
                                      run->reply.message ? run->reply.message : "");
    return run->reply.message;
}

static const char *run_step(Machine *machine, const Program *program, int number,
                            const Problem *step, Tensor *outputs) {
    Stepwise *stepwise = (Stepwise *)machine;
    Arena arena = {0};
    KernelRun *run = &stepwise->run;
    *run = call_step(stepwise, step, &arena);
    stepwise->seconds += run->reply.seconds;
    run->reply.kernel = NULL;
    bool has_failed = !run->outputs || run->reply.damage || run->reply.verdict;
    const char *why = has_failed ? keep_failure(stepwise, step) : NULL;
    for (int slot = 0; !why && slot < step->out_count; slot++) {
        if (!step->out[slot])
            continue;
        int output = program->values[program->instructions[number].out[slot]].output;
        if (step->out[slot]->data)
            tensor_convert(&run->outputs[slot], step->out[slot]);
        if (output != NO_OUTPUT)
            tensor_convert(&run->outputs[slot], &outputs[output]);
    }
    arena_free(&arena);
    return why;
}

static bool is_plain(const Case *test_case) {
    for (const Operand *operand = test_case->operands;
         operand < test_case->operands + test_case->operand_count; operand++)
        if (!layout_is_contiguous(&operand->layout, &operand->tensor.shape) ||
            operand->layout.packing || operand->write_add)
            return false;
    return true;
}

KernelRun call_stepwise(JobState *job, const ImplState *impl, int64_t repeat, Arena *arena) {
    const Case *test_case = job->test_case;
    const Problem *problem = &test_case->problem;
    if (test_case->invalid || !is_plain(test_case))
        return (KernelRun){.reply = {OPSPEC_UNSUPPORTED, "it runs only valid formulas, on "
                                                         "contiguous tensors that it overwrites"}};
    Tensor *outputs = ARENA_NEW(arena, Tensor, problem->out_count);
    for (int i = 0; i < problem->out_count; i++) {
        if (!problem->out[i])
            continue;
        outputs[i] = *problem->out[i];
        outputs[i].data = arena_bulk(arena, tensor_bytes(&outputs[i]));
    }
    Program program = program_of(problem, arena);
    Stepwise stepwise = {{own_type, NULL, run_step}, job, impl, repeat, .arena = arena};
    if (program_run(&program, problem, &stepwise.machine, outputs))
        return stepwise.run;
    return (KernelRun){.reply.seconds = stepwise.seconds, .outputs = outputs};
}

const char *stepwise_known_fault(const Implementation *implementation, const Problem *problem,
                                 const FurtherRun *further, Arena *arena) {
    Program program = program_of(problem, arena);
    const char *fault = NULL;
    for (int i = 0; !fault && i < program.instruction_count; i++)
        if (program.instructions[i].op)
            fault = implementation_known_fault(implementation,
                                               &(Problem){program.instructions[i].op}, further);
    return fault;
}
