#include "tests/support.h"

#include <jansson.h>

Test(ops_command, the_manual_has_the_current_table)
{
    nn_outcome listing = NNREF("ops");
    expect_status(listing, 0);
    const char *prompt = "$ nnref ops\n";
    const char *table = strstr(file_contents("docs/operations.md", NULL), prompt);
    cr_assert(table);
    const char *wanted = nn_arena_format(test_arena(), "%s%s```\n", prompt, listing.out);
    cr_expect(strcmp(table, wanted) == 0, "docs/operations.md is stale: run make operations-table");
}

static json_t *entry_named(json_t *ops, const char *name)
{
    for (size_t k = 0; k < json_array_size(ops); k++)
        if (strcmp(json_string_value(json_object_get(json_array_get(ops, k), "name")), name) == 0)
            return json_array_get(ops, k);
    cr_assert_fail("%s is not listed", name);
    return NULL;
}

static const char *definition_of(json_t *ops, const char *name)
{
    return json_string_value(json_object_get(entry_named(ops, name), "quantized"));
}

Test(ops_command, json_gives_types_and_integer_definitions)
{
    nn_outcome listing = NNREF("ops", "--json");
    expect_status(listing, 0);
    json_t *report = json_loads(listing.out, 0, NULL), *ops = json_object_get(report, "ops");
    cr_expect(json_integer_value(json_object_get(report, "format")) == 1);
    cr_assert(json_array_size(ops) == nn_registry_size);

    json_t *types = json_pack("[s, s]", "int8", "uint8");
    cr_expect(
        json_equal(json_object_get(entry_named(ops, "EMBEDDING_LOOKUP_HYBRID"), "types"), types));
    expect_contains(definition_of(ops, "CONV_2D"), "LiteRT");
    expect_contains(definition_of(ops, "L2_POOL_2D"), "rounded once");
    expect_contains(definition_of(ops, "RESHAPE"), "copies the codes");
    cr_expect(json_is_null(json_object_get(entry_named(ops, "CONV_2D_HYBRID"), "quantized")));
    json_decref(types);
    json_decref(report);
}
