/* nnref ops: the registry, as a table of operations by type. */
#include "cli/cli.h"
#include "kernels/registry.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 100, LEGEND_INDENT = 8 };

static const struct {
    nn_type type;
    const char *heading;
} columns[] = {
    {NN_F32, "f32"}, {NN_F16, "f16"}, {NN_BF16, "bf16"}, {NN_F64, "f64"}, {NN_I8, "i8"},
    {NN_U8, "u8"},   {NN_I16, "i16"}, {NN_U16, "u16"},   {NN_I32, "i32"}, {NN_U32, "u32"},
    {NN_I64, "i64"}, {NN_U64, "u64"}, {NN_BOOL, "bool"},
};

/* What an operation computes on quantized data. */
typedef struct {
    const char *key, *text;
} definition;

static const definition NONE = {"-", NULL};
static const definition LITERT = {"litert", "LiteRT's integer kernel"};
static const definition REAL = {"real", "the real result, rounded once"};
static const definition CONTROL = {"passes", "nothing of its own: it passes tensors on"};

static definition definition_of(const nn_op *op)
{
    if (!(op->types & NN_QUANTIZED))
        return NONE;
    if (op->quantized_note)
        return strcmp(op->quantized_note, REAL.text) == 0 ? REAL
                                                          : (definition){NULL, op->quantized_note};
    if (op->kind == NN_CONTROLS)
        return CONTROL;
    return op->int_at || op->accumulator_at || op->int_run ? LITERT : REAL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const nn_op *const *)a)->name, (*(const nn_op *const *)b)->name);
}

static nn_status print_json(nn_cli *cli, const nn_op *const *ops)
{
    json_t *report = nn_json_report(), *list = json_array();
    for (size_t k = 0; k < nn_registry_size; k++) {
        json_t *types = json_array();
        for (size_t c = 0; c < NN_LENGTH(columns); c++)
            if (nn_type_in(columns[c].type, ops[k]->types))
                nn_json_add(types, json_string(nn_types[columns[c].type].name));
        nn_json_add(list, json_pack("{s:s, s:o, s:s?}", "name", ops[k]->name, "types", types,
                                    "quantized", definition_of(ops[k]).text));
    }
    nn_json_set(report, "ops", list);
    return nn_json_print(report, stdout, cli->error);
}

static void print_legend(const char *key, const char *text)
{
    size_t room = PAGE_WIDTH - LEGEND_INDENT;
    for (; strlen(text) > room; key = "") {
        size_t length = room;
        while (length > 1 && text[length] != ' ')
            length--;
        printf("%-*s%.*s\n", LEGEND_INDENT, key, (int)length, text);
        text += length + (text[length] == ' ');
    }
    printf("%-*s%s\n", LEGEND_INDENT, key, text);
}

/* The distinct notes, in the order in which the table meets them. */
typedef struct {
    const char **text;
    size_t count;
} note_list;

static size_t note_number(note_list *notes, const char *text)
{
    for (size_t k = 0; k < notes->count; k++)
        if (strcmp(notes->text[k], text) == 0)
            return k + 1;
    notes->text[notes->count++] = text;
    return notes->count;
}

static void print_row(const nn_op *op, int name_width, note_list *notes)
{
    printf("%-*s", name_width, op->name);
    for (size_t c = 0; c < NN_LENGTH(columns); c++)
        printf(" %-*s", (int)strlen(columns[c].heading),
               nn_type_in(columns[c].type, op->types) ? "x" : ".");
    definition d = definition_of(op);
    if (d.key)
        printf("  %s\n", d.key);
    else
        printf("  [%zu]\n", note_number(notes, d.text));
}

static nn_status print_table(nn_cli *cli, const nn_op *const *ops)
{
    note_list notes = {0};
    NN_NEW(cli->arena, cli->error, notes.text, nn_registry_size);
    int name_width = 0;
    for (size_t k = 0; k < nn_registry_size; k++)
        if ((int)strlen(ops[k]->name) >= name_width)
            name_width = (int)strlen(ops[k]->name) + 1;

    printf("%-*s", name_width, "operation");
    for (size_t c = 0; c < NN_LENGTH(columns); c++)
        printf(" %s", columns[c].heading);
    printf("  quantized\n");
    for (size_t k = 0; k < nn_registry_size; k++)
        print_row(ops[k], name_width, &notes);

    printf("\nx marks the types of an operation's main input. On quantized data it computes:\n");
    print_legend(LITERT.key, LITERT.text);
    print_legend(REAL.key, REAL.text);
    print_legend(CONTROL.key, CONTROL.text);
    for (size_t k = 0; k < notes.count; k++) {
        char key[32];
        (void)snprintf(key, sizeof key, "[%zu]", k + 1);
        print_legend(key, notes.text[k]);
    }
    return NN_OK;
}

static nn_status run(nn_cli *cli)
{
    const nn_op **ops;
    NN_NEW(cli->arena, cli->error, ops, nn_registry_size);
    for (size_t k = 0; k < nn_registry_size; k++)
        ops[k] = nn_registry[k];
    qsort((void *)ops, nn_registry_size, sizeof *ops, by_name);
    return nn_flag_given(cli, "json") ? print_json(cli, ops) : print_table(cli, ops);
}

const nn_command nn_command_ops = {
    .name = "ops",
    .operands = "",
    .summary = "List the operations, the types that each takes, and its integer definition",
    .flags = {nn_json_flags},
    .run = run,
};
