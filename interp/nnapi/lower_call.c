/* IF and WHILE. An argument that is omitted, or is a constant scalar, decides how the called graph
 * lowers. So such a call gets its own copy of that graph, and does not pass the argument. */
#include "interp/nnapi/lowering.h"

enum { MAX_CALLED_GRAPHS = 4096, MAX_BOUND_OPERANDS = 1 << 20 };

typedef struct {
    nn_ids arguments; /* operands of the caller */
    size_t changing;  /* how many of the first a loop replaces */
} call_site;

static bool is_bound(const nn_nnapi_lowering *l, const call_site *call, size_t k)
{
    const nn_nnapi_operand *operand = nn_nnapi_operand_at(l->graph, call->arguments, k);
    return k >= call->changing &&
           (operand->lifetime == NN_NNAPI_OMITTED ||
            (operand->lifetime == NN_NNAPI_CONSTANT && !nn_nnapi_is_tensor(operand)));
}

static nn_status bind_callee(nn_nnapi_lowering *l, const call_site *call,
                             const nn_nnapi_graph **callee)
{
    l->bound_operands += (*callee)->operand_count + (*callee)->operation_count;
    if (l->bound_operands > MAX_BOUND_OPERANDS)
        return nn_fail(l->error, NN_LIMIT, "too many calls pass scalars or omit arguments");
    nn_nnapi_operand *arguments = NULL;
    nn_nnapi_graph *bound = NULL;
    NN_NEW(&l->scratch, l->error, arguments, call->arguments.count);
    NN_NEW(&l->scratch, l->error, bound, 1);
    for (size_t k = 0; k < call->arguments.count; k++)
        arguments[k] = is_bound(l, call, k) ? *nn_nnapi_operand_at(l->graph, call->arguments, k)
                                            : *nn_nnapi_operand_at(*callee, (*callee)->inputs, k);
    NN_TRY(nn_nnapi_bind(*callee, arguments, bound, &l->scratch, l->error));
    *callee = bound;
    return NN_OK;
}

/* The graph's position in the model. One that is new there is lowered later. */
static nn_status place_callee(nn_nnapi_lowering *l, const nn_nnapi_graph *callee, int *position)
{
    size_t found = 0;
    while (found < l->graph_count && l->graphs[found] != callee)
        found++;
    if (found > MAX_CALLED_GRAPHS)
        return nn_fail(l->error, NN_LIMIT, "more than %d models are called", MAX_CALLED_GRAPHS);
    if (found == l->graph_count) {
        NN_TRY(nn_build_graph(l->builder, &found));
        NN_APPEND(&l->scratch, l->error, l->graphs, l->graph_count, callee);
    }
    *position = (int)found;
    return NN_OK;
}

static nn_status pass_argument(nn_nnapi_op *t, size_t k)
{
    NN_REQUIRE(t, t->operands.id[k] != NN_OMITTED, "input %zu is omitted, but it is required", k);
    t->in.id[t->in.count++] = t->operands.id[k];
    return NN_OK;
}

nn_status nn_nnapi_lower_call(nn_nnapi_lowering *l, const nn_nnapi_operation *operation,
                              nn_nnapi_op *t)
{
    bool is_loop = operation->code == ANEURALNETWORKS_WHILE;
    size_t first_callee = is_loop ? 0 : 1, first_argument = first_callee + 2;
    call_site call = {{operation->in.count - first_argument, operation->in.id + first_argument}};
    if (is_loop)
        call.changing = nn_nnapi_operand_at(l->graph, operation->in, 1)->callee->outputs.count;

    NN_NEW(&l->scratch, l->error, t->in.id, t->operands.count);
    if (!is_loop)
        NN_TRY(pass_argument(t, 0));
    bool binds = false;
    for (size_t k = 0; k < call.arguments.count; k++) {
        if (is_bound(l, &call, k))
            binds = true;
        else
            NN_TRY(pass_argument(t, first_argument + k));
    }

    for (size_t k = 0; k < 2; k++) {
        const nn_nnapi_graph *callee =
            nn_nnapi_operand_at(l->graph, operation->in, first_callee + k)->callee;
        if (binds)
            NN_TRY(bind_callee(l, &call, &callee));
        NN_TRY(place_callee(l, callee, &t->params.control.graphs[k]));
    }
    return nn_build_node(t->builder, is_loop ? &nn_op_while : &nn_op_if, &t->params, t->in, t->out);
}
