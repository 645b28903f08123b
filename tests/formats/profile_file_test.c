#include "formats/config/profile_file.h"
#include "tests/support.h"

static nn_error error;

static nn_status open_text(const char *json, nn_profile *profile)
{
    return nn_open_profile(scratch_json("mine.json", json), profile, test_arena(), &error);
}

Test(profile_file, changes_only_what_it_names)
{
    nn_profile p;
    cr_assert(
        open_text(
            "{'base': 'bf16-truncate', 'order': {'lanes': 8, 'join': 'tree', 'bias': 'first', "
            "'channels': 'outermost', 'lane_accumulators': true},"
            " 'real': {'product': 'exact', 'accumulator': 'e8m15', 'rounding': {'weights': "
            "'to-odd'}, 'flush_subnormals': true},"
            " 'integer': {'product_bits': 16, 'accumulator_bits': 24, 'overflow': 'saturate', "
            "'rounding': 'downward',"
            "  'rescale': [{'families': ['add', 'other'], 'types': 'uint8', 'rule': 'floor', "
            "'multiplier_bits': 12, 'derivation': 'float32', 'algorithm': 'micro', 'group': 4}]}}",
            &p) == NN_OK,
        "%s", error.message);
    cr_expect_str_eq(p.name, "mine.json");
    cr_expect(p.order.lanes == 8 && p.order.tree && p.order.bias_first &&
              p.order.channels_outermost && p.order.lane_accumulators);
    cr_expect(p.real.precision == NN_FORMAT_BF16 && p.real.product == NN_FORMAT_F64 &&
              p.real.accumulator == NN_FORMAT(8, 15));
    cr_expect(p.real.weights == NN_TO_ODD && p.real.inputs == NN_TOWARD_ZERO &&
              p.real.flush_subnormals);
    cr_expect(p.integer.product_bits == 16 && p.integer.accumulator_bits == 24 &&
              p.integer.saturates && p.integer.rounding == NN_DOWNWARD);
    const nn_dialect *d = nn_dialect_of(&p, NN_FAMILY_OTHER, NN_U8);
    cr_expect(d->rule == NN_RULE_FLOOR && d->multiplier_bits == 12 &&
              d->derivation == NN_DERIVE_FLOAT32 && d->algorithm == NN_ALGORITHM_MICRO &&
              d->group == 4);
    cr_expect(nn_dialect_of(&p, NN_FAMILY_ADD, NN_U8)->rule == NN_RULE_FLOOR);
    cr_expect(nn_dialect_of(&p, NN_FAMILY_ADD, NN_I8)->rule == NN_RULE_DOUBLE);
    cr_expect(nn_dialect_of(&p, NN_FAMILY_MUL, NN_U8)->rule == NN_RULE_DOUBLE);
}

Test(profile_file, every_built_in_profile_survives_printing)
{
    for (size_t i = 0; i < nn_profile_count(); i++) {
        nn_profile built_in = nn_profile_at(i), read;
        nn_outcome printed = NNREF("profiles", built_in.name);
        cr_assert(nn_open_profile(scratch_text("p.json", printed.out), &read, test_arena(),
                                  &error) == NN_OK,
                  "%s", error.message);
        cr_expect_str_eq(read.name, built_in.name);
        cr_expect(memcmp(read.integer.dialect, built_in.integer.dialect,
                         sizeof read.integer.dialect) == 0,
                  "%s", read.name);
        cr_expect(memcmp(&read.real, &built_in.real, offsetof(nn_real_rules, flush_subnormals)) ==
                      0,
                  "%s", read.name);
        cr_expect_str_eq(NNREF("profiles", scratch_path("p.json")).out, printed.out);
        expect_contains(NNREF("profiles").out, built_in.name);
    }
}

Test(profile_file, the_matrix_engine_and_the_families_survive_printing)
{
    nn_profile p;
    const char *path = scratch_json(
        "p.json",
        "{'real': {'root_bits': 12, 'by_family': {'normalization': {'accumulator': 'f16'}}},"
        " 'matrix': {'operands': {'block': 16, 'element': 'e4m3'}, 'rounding': 'downward',"
        "  'probabilities': 'bf16', 'split': {'terms': 96, 'partial': 'f16'}, 'except': 'conv',"
        " 'winograd': 4}, 'integer': {'inside': 'f16'}}");
    path = scratch_text("printed.json", NNREF("profiles", path).out);
    assert_ok(&error, nn_open_profile(path, &p, test_arena(), &error));
    const nn_matrix_rules *m = &p.matrix;
    cr_expect(m->operands.block == 16 && m->operands.format == NN_FORMAT_E4M3 &&
              m->operands.rounding == NN_DOWNWARD && m->probabilities == NN_FORMAT_BF16 &&
              m->winograd == 4);
    cr_expect(m->split.terms == 96 && m->split.partial == NN_FORMAT_F16 &&
              m->except == NN_BIT(NN_FAMILY_CONV));
    cr_expect(p.real.root_bits == 12 && p.real.reciprocal_bits == 0 &&
              p.by_family[NN_FAMILY_NORMALIZATION].accumulator == NN_FORMAT_F16 &&
              p.by_family[NN_FAMILY_NORMALIZATION].product == NN_FORMAT_UNSET);
}

Test(profile_file, format_1_keeps_its_meaning)
{
    const char *const heads[] = {"", "'format': 1,", "'format': 2,"};
    for (size_t i = 0; i < NN_LENGTH(heads); i++) {
        nn_profile p;
        const char *text = nn_arena_format(
            test_arena(),
            "{%s 'real': {'precision': 'e4m3', 'product': 'e4m3'}, 'matrix': {'operands': 'e4m3'},"
            " 'integer': {'rescale': [{'families': 'other', 'rule': 'floor'}]}}",
            heads[i]);
        assert_ok(&error, open_text(text, &p));
        nn_format meant = i < 2 ? NN_FORMAT_E4M3_IEEE : NN_FORMAT_E4M3;
        cr_expect(p.real.precision == meant && p.real.product == meant);
        cr_expect(p.matrix.operands.format == NN_FORMAT_E4M3);
        cr_expect((nn_dialect_of(&p, NN_FAMILY_NORMALIZATION, NN_I8)->rule == NN_RULE_FLOOR) ==
                  (i < 2));
        expect_contains(NNREF("profiles", scratch_path("mine.json")).out,
                        i < 2 ? "\"precision\": \"e4m3-ieee\"" : "\"precision\": \"e4m3\"");
    }
}

Test(profile_file, an_edited_copy_loses_the_built_in_name)
{
    nn_profile p;
    cr_assert(open_text("{'name': 'litert', 'order': {'lanes': 2}}", &p) == NN_OK);
    cr_expect_str_eq(p.name, "mine.json");
}

Test(profile_file, refuses_unknown_keys_and_bad_values)
{
    const char *const cases[][2] = {
        {"{'lanes': 8}", "unknown key \"lanes\""},
        {"{'real': {'rounding': {'input': 'to-odd'}}}", "unknown key \"input\""},
        {"{'integer': {'rescale': [{}, {'rules': 'floor'}]}}",
         "entry 2 of \"rescale\": unknown key"},
        {"{'integer': {'rescale': {'families': ['convolution']}}}", "convolution"},
        {"{'integer': {'rescale': {'multiplier_bits': 16}}}", "no effect"},
        {"{'order': {'lanes': 65}}", "from 1 to 64"},
        {"{'order': {'lanes': '8'}}", "whole number"},
        {"{'order': {'lanes': 2, 'lanes': 4}}", "duplicate"},
        {"{'real': {'product': 'e1m3'}}", "eXmY"},
        {"{'real': {'precision': 'f64'}}", "wider than float32"},
        {"{'base': 'fpga-bf16', 'real': {'accumulator': 'f32'}}", "fixed circuit"},
        {"{'real': {'reciprocal_bits': 25}}", "\"reciprocal_bits\""},
        {"{'real': {'by_family': {'norm': {}}}}", "\"by_family\": unknown key \"norm\""},
        {"{'real': {'by_family': {'mean': {'accumulator': 'half'}}}}", "\"mean\": \"accumulator\""},
        {"{'matrix': {'operands': 'f64'}}", "\"operands\": it is \"f64\""},
        {"{'matrix': {'operands': {'block': 0, 'integer_bits': 8}}}", "\"block\""},
        {"{'matrix': {'operands': {'block': 8}}}", "either \"element\" or"},
        {"{'matrix': {'block_sums': {'operands': 'f16', 'terms': 0}}}", "\"terms\""},
        {"{'matrix': {'block_sums': {'operands': 'f16', 'terms': 4}}}", "\"fraction_bits\""},
        {"{'matrix': {'block_sums': {'operands': 'f16', 'terms': 4, 'fraction_bits': 45}}}",
         "\"fraction_bits\""},
        {"{'matrix': {'split': {'terms': 8}}}", "\"split\": it needs"},
        {"{'base': 'nvidia-volta', 'matrix': {'operands': 'tf32'}}",
         "\"operands\": the profile has block sums for f16, and none for tf32"},
        {"{'base': 'nvidia-ada', 'matrix': {'operands': 'mxfp8-e4m3'}}", "none for mxfp8-e4m3"},
        {"{'base': 'fpga'}", "not a built-in"},
        {"{'format': 3}", "format"},
        {"{\n'base': }", "line 2"},
        {"[]", "object"},
    };
    nn_profile p;
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        cr_assert(open_text(cases[i][0], &p) == NN_INVALID, "%s", cases[i][0]);
        expect_contains(error.message, cases[i][1]);
    }
    cr_expect(nn_open_profile("xnpack", &p, test_arena(), &error) == NN_INVALID);
    expect_contains(error.message, "xnnpack");
}

Test(profile_file, an_accuracy_section_pins_the_device_and_survives_printing)
{
    nn_profile p;
    const char *path = "testdata/profiles/pinned.json";
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(&error, nn_open_profile(path, &p, test_arena(), &error));
        const nn_accuracy *rows = p.device.rows;
        cr_assert(p.device.is_pinned && p.device.row_count == 3 &&
                  p.device.fuses == NN_FUSES_LAYERS);
        cr_expect(rows[0].steps == 0.4 && rows[0].bias == 0.2 &&
                  rows[0].types == 1U << NN_STORED_INT8);
        cr_expect_str_eq(rows[1].operations, "GELU|TANH");
        cr_expect(rows[2].operands.format == NN_FORMAT_BF16);
        path = scratch_text("printed.json", NNREF("profiles", path).out);
    }
    cr_expect(open_text("{'base': 'litert'}", &p) == NN_OK && !p.device.is_pinned);
}

Test(profile_file, a_wrong_accuracy_names_its_cause)
{
    static const char *const cases[][2] = {
        {"{'accuracy': {'rows': [{'steps': -1}]}}", "\"steps\" must be a number"},
        {"{'accuracy': {'rows': [{}, {'step': 1}]}}", "entry 2"},
        {"{'accuracy': {'rows': [{'operations': 'GLUE'}]}}", "GLUE"},
        {"{'accuracy': {'rows': [{'families': []}]}}", "about no layer"},
        {"{'accuracy': {'rows': {}}}", "must be a list"},
        {"{'accuracy': true}", "accuracy"},
    };
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        nn_profile p;
        cr_assert(open_text(cases[i][0], &p) != NN_OK, "%s", cases[i][0]);
        expect_contains(error.message, cases[i][1]);
    }
}
