/* Checks how a graph's operations hang together, and how it calls other graphs. */
#include "interp/nnapi/graph.h"

/* ---- IF and WHILE ---- */

/* The operands of `list` meet the first of `other_list` at a graph's boundary. */
static nn_status check_boundary(const nn_nnapi_graph *graph, nn_ids list,
                                const nn_nnapi_graph *other, nn_ids other_list, const char *what,
                                nn_error *error)
{
    for (size_t k = 0; k < list.count; k++) {
        const nn_nnapi_operand *a = nn_nnapi_operand_at(graph, list, k);
        const nn_nnapi_operand *b = nn_nnapi_operand_at(other, other_list, k);
        nn_shape shape = a->shape;
        NN_CHECK(error, nn_nnapi_same_type(a, b), "%s %zu has another type, scale or zero point",
                 what, k);
        if (nn_nnapi_merge_shapes(&shape, &b->shape, error) != NN_OK)
            return nn_error_within(error, "%s %zu", what, k);
    }
    return NN_OK;
}

static nn_status check_condition(const nn_nnapi_operand *condition, nn_error *error)
{
    NN_CHECK(error,
             condition->code == ANEURALNETWORKS_TENSOR_BOOL8 && condition->shape.rank == 1 &&
                 condition->shape.dim[0] == 1,
             "the condition is not a TENSOR_BOOL8 of shape [1]");
    return NN_OK;
}

/* Checks the graph that input `k` names, which gets the inputs from `first` on. */
static nn_status find_callee(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                             size_t k, size_t first, const nn_nnapi_graph **callee, nn_error *error)
{
    const nn_nnapi_operand *operand = nn_nnapi_operand_at(graph, operation->in, k);
    NN_CHECK(error, operand->lifetime == NN_NNAPI_CALLEE, "input %zu does not hold a model", k);
    *callee = operand->callee;
    nn_ids arguments = {operation->in.count - first, operation->in.id + first};
    NN_CHECK(error, (*callee)->inputs.count == arguments.count,
             "the model in input %zu takes %zu inputs, not %zu", k, (*callee)->inputs.count,
             arguments.count);
    return check_boundary(graph, arguments, *callee, (*callee)->inputs, "a called model's input",
                          error);
}

static nn_status check_if(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                          nn_error *error)
{
    NN_TRY(check_condition(nn_nnapi_operand_at(graph, operation->in, 0), error));
    for (size_t k = 1; k <= 2; k++) {
        const nn_nnapi_graph *branch = NULL;
        NN_TRY(find_callee(graph, operation, k, 3, &branch, error));
        NN_CHECK(error, branch->outputs.count == operation->out.count,
                 "the model in input %zu has %zu outputs, not %zu", k, branch->outputs.count,
                 operation->out.count);
        NN_TRY(check_boundary(graph, operation->out, branch, branch->outputs, "a branch's output",
                              error));
    }
    return NN_OK;
}

static nn_status check_while(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                             nn_error *error)
{
    const nn_nnapi_graph *condition = NULL, *body = NULL;
    NN_TRY(find_callee(graph, operation, 0, 2, &condition, error));
    NN_TRY(find_callee(graph, operation, 1, 2, &body, error));
    NN_CHECK(error, condition->outputs.count == 1, "the condition has %zu outputs, not 1",
             condition->outputs.count);
    NN_TRY(check_condition(nn_nnapi_operand_at(condition, condition->outputs, 0), error));
    NN_CHECK(error,
             operation->out.count <= body->outputs.count &&
                 body->outputs.count <= body->inputs.count,
             "the body has %zu outputs, but needs %zu to %zu", body->outputs.count,
             operation->out.count, body->inputs.count);
    NN_TRY(check_boundary(body, body->outputs, body, body->inputs, "the body's output", error));
    return check_boundary(graph, operation->out, body, body->outputs, "output", error);
}

nn_status nn_nnapi_check_call(const nn_nnapi_graph *graph, const nn_nnapi_operation *operation,
                              nn_error *error)
{
    NN_CHECK(error, operation->in.count >= 3 && operation->out.count >= 1,
             "it needs 3 inputs and an output at least");
    return operation->code == ANEURALNETWORKS_IF ? check_if(graph, operation, error)
                                                 : check_while(graph, operation, error);
}

/* ---- The whole graph ---- */

typedef struct {
    bool is_written, is_listed, is_open;
    size_t first_reading; /* in `readings`, or 0 */
} operand_facts;

/* One link of an operand's list of readers. */
typedef struct {
    size_t operation, next;
} reading;

typedef struct {
    nn_nnapi_graph *graph;
    operand_facts *facts;
    nn_arena arena;
    nn_error *error;
} graph_check;

static bool is_computed(const nn_nnapi_operand *operand)
{
    return operand->lifetime == NN_NNAPI_TEMPORARY || operand->lifetime == NN_NNAPI_OUTPUT;
}

static nn_status check_ports(graph_check *c, nn_ids ports, nn_nnapi_lifetime lifetime)
{
    NN_TRY(nn_nnapi_check_list(c->graph, ports, c->error));
    for (size_t k = 0; k < ports.count; k++) {
        int id = ports.id[k];
        const nn_nnapi_operand *operand = &c->graph->operands[id];
        NN_REQUIRE(c,
                   operand->lifetime == lifetime && !c->facts[id].is_listed &&
                       operand->code != ANEURALNETWORKS_MODEL,
                   "operand %d cannot be the model's %s", id,
                   lifetime == NN_NNAPI_INPUT ? "input" : "output");
        c->facts[id].is_listed = true;
    }
    return NN_OK;
}

static nn_status check_writers(graph_check *c)
{
    for (size_t i = 0; i < c->graph->operation_count; i++) {
        nn_nnapi_operation *operation = &c->graph->operations[i];
        if (nn_nnapi_check_operation(c->graph, operation, c->error) != NN_OK)
            return nn_error_within(c->error, "op %zu", i);
        for (size_t k = 0; k < operation->out.count; k++) {
            int id = operation->out.id[k];
            NN_REQUIRE(c, is_computed(&c->graph->operands[id]),
                       "op %zu writes operand %d, which is an input or has a value", i, id);
            NN_REQUIRE(c, !c->facts[id].is_written, "operand %d is written twice", id);
            c->facts[id].is_written = true;
        }
    }
    return NN_OK;
}

static nn_status check_each_operand(graph_check *c)
{
    nn_nnapi_graph *graph = c->graph;
    for (size_t id = 0; id < graph->operand_count; id++) {
        const nn_nnapi_operand *operand = &graph->operands[id];
        bool is_input = operand->lifetime == NN_NNAPI_INPUT;
        bool is_output = operand->lifetime == NN_NNAPI_OUTPUT;
        NN_REQUIRE(c, c->facts[id].is_listed || !(is_input || is_output),
                   "operand %zu is not among the model's inputs and outputs", id);
        NN_REQUIRE(c, c->facts[id].is_written || !is_output,
                   "nothing writes the output operand %zu", id);
        NN_REQUIRE(c,
                   operand->code != ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL ||
                       operand->quant.channels > 0,
                   "the per-channel operand %zu has no scales", id);
        c->facts[id].is_open =
            is_input && (!nn_nnapi_is_tensor(operand) || nn_nnapi_bytes(operand) == 0);
        if (operand->lifetime == NN_NNAPI_CALLEE && operand->callee->nesting >= graph->nesting)
            graph->nesting = operand->callee->nesting + 1;
    }
    if (graph->nesting > NN_MAX_NESTING)
        return nn_fail(c->error, NN_LIMIT, "models are nested more than %d deep", NN_MAX_NESTING);
    return NN_OK;
}

/* An execution may still give an input its shape or its scalar value, or omit it. */
static void note_if_open(graph_check *c, nn_nnapi_operation *operation)
{
    for (size_t k = 0; k < operation->in.count; k++) {
        const nn_nnapi_operand *operand = nn_nnapi_operand_at(c->graph, operation->in, k);
        bool is_optional = k < 64 && (operation->optional >> k & 1);
        operation->is_open |= c->facts[operation->in.id[k]].is_open ||
                              (operand->lifetime == NN_NNAPI_INPUT && is_optional) ||
                              (operand->lifetime == NN_NNAPI_CALLEE && operand->callee->is_open);
    }
    for (size_t k = 0; k < operation->out.count; k++)
        c->facts[operation->out.id[k]].is_open = operation->is_open;
    c->graph->is_open |= operation->is_open;
}

/* Lists the readers of each computed operand, and counts what each operation waits for. */
static nn_status list_readings(graph_check *c, reading **readings, size_t *waits)
{
    size_t count = 0;
    NN_APPEND(&c->arena, c->error, *readings, count, (reading){0});
    for (size_t i = 0; i < c->graph->operation_count; i++) {
        nn_ids in = c->graph->operations[i].in;
        for (size_t k = 0; k < in.count; k++) {
            operand_facts *facts = &c->facts[in.id[k]];
            if (!is_computed(nn_nnapi_operand_at(c->graph, in, k)))
                continue;
            NN_REQUIRE(c, facts->is_written, "op %zu reads operand %d, which has no value", i,
                       in.id[k]);
            NN_APPEND(&c->arena, c->error, *readings, count, ((reading){i, facts->first_reading}));
            facts->first_reading = count - 1;
            waits[i]++;
        }
    }
    return NN_OK;
}

/* Visits the operations in an order in which they can run. */
static nn_status follow_data(graph_check *c)
{
    size_t count = c->graph->operation_count, *waits = NULL, *ready = NULL, ready_count = 0;
    reading *readings = NULL;
    NN_NEW(&c->arena, c->error, waits, count);
    NN_NEW(&c->arena, c->error, ready, count);
    NN_TRY(list_readings(c, &readings, waits));

    for (size_t i = 0; i < count; i++)
        if (waits[i] == 0)
            ready[ready_count++] = i;
    for (size_t done = 0; done < ready_count; done++) {
        nn_nnapi_operation *operation = &c->graph->operations[ready[done]];
        note_if_open(c, operation);
        for (size_t k = 0; k < operation->out.count; k++)
            for (size_t r = c->facts[operation->out.id[k]].first_reading; r; r = readings[r].next)
                if (--waits[readings[r].operation] == 0)
                    ready[ready_count++] = readings[r].operation;
    }
    NN_REQUIRE(c, ready_count == count, "the operations form a cycle");
    return NN_OK;
}

static nn_status check_whole_graph(graph_check *c)
{
    NN_REQUIRE(c, c->graph->outputs.count > 0, "the model has no outputs");
    NN_NEW(&c->arena, c->error, c->facts, c->graph->operand_count);
    NN_TRY(check_ports(c, c->graph->inputs, NN_NNAPI_INPUT));
    NN_TRY(check_ports(c, c->graph->outputs, NN_NNAPI_OUTPUT));
    NN_TRY(check_writers(c));
    NN_TRY(check_each_operand(c));
    return follow_data(c);
}

nn_status nn_nnapi_finish_graph(nn_nnapi_graph *graph, const nn_allocator *allocator,
                                nn_error *error)
{
    graph_check c = {graph, .error = error};
    if (allocator)
        c.arena.allocator = *allocator;
    nn_status status = check_whole_graph(&c);
    nn_arena_free(&c.arena);
    return status;
}
