#include "tests/onnx_writer.h"
#include "tests/validate/check/findings.h"

static nn_outcome check_with(const char *file, const char *flag)
{
    const char *model =
        onnx_model("input in float32 1,4; const s float32 - = 0.5; const z int8 - = 0;"
                   "QuantizeLinear in s z -> q; DequantizeLinear q s z -> x; Relu#act x -> y;"
                   "QuantizeLinear y s z -> r; DequantizeLinear r s z -> out; output out;");
    return NNREF("check", model, "--target", "ryzen-ai", "--assignment", file, flag);
}

static void expect_counts(const char *log, int npu, int cpu, int status)
{
    nn_outcome outcome = check_with(scratch_text("run.log", log), "--json");
    expect_status(outcome, status);
    json_t *report = parsed(outcome.out);
    cr_expect_eq(number_at(report, "assignment.npu_nodes"), npu, "%s", log);
    cr_expect_eq(number_at(report, "assignment.cpu_nodes"), cpu, "%s", log);
}

#define OPERATORS "[Vitis AI EP] No. of Operators :"
#define SUBGRAPHS "[Vitis AI EP] No. of Subgraphs :"
#define LOGGER "[I:onnxruntime:, stat.cpp:198 stat.cpp] "

Test(assignment, every_form_of_the_log_gives_the_counts)
{
    expect_counts(OPERATORS "   CPU     2    IPU   398  99.50%\n" SUBGRAPHS
                            "   CPU     1    IPU     1 Actually running on IPU     1\n",
                  398, 2, 0);
    expect_counts("start\r\n" OPERATORS " VAIML 490 VITIS_EP_CPU 2 \r\nPassed 3\r\n", 490, 2, 0);
    expect_counts(LOGGER OPERATORS "\n" LOGGER "   NPU   398\n\033[0;93m" LOGGER
                                   "VITIS_EP_CPU     2\033[m\n" LOGGER SUBGRAPHS "\n" LOGGER
                                   "   NPU     1\n",
                  398, 2, 0);
    expect_counts(OPERATORS " NPU 5\n" OPERATORS " CPU 28 NPU 1042 VITIS_EP_CPU 10\n", 1042, 38, 1);
}

Test(assignment, a_run_without_the_npu_is_a_finding)
{
    expect_counts(OPERATORS " CPU 2\n", 0, 2, 1);
    const char *log = OPERATORS " NPU 3\n" SUBGRAPHS " NPU 1 Actually running on NPU 0\n";
    expect_counts(log, 3, 0, 1);
    expect_contains(check_with(scratch_text("run.log", log), NULL).out, "nothing ran on the NPU");
}

#define REPORT(output)                                                                             \
    "{'deviceStat': [{'name': 'all', 'nodeNum': 5}, {'name': 'DPU', 'nodeNum': 1},"                \
    "{'name': 'CPU', 'nodeNum': 4, 'supportedOpType': ['::Relu', '::QuantizeLinear']}],"           \
    "'nodeStat': [{'output': ['" output "'], 'device': 'CPU'}]}"

Test(assignment, a_report_names_the_layers_on_the_cpu)
{
    nn_outcome outcome = check_with(scratch_json("report.json", REPORT("r")), NULL);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "NPU: 1 of 5 nodes (20.0%)");
    expect_contains(outcome.out, "CPU: 4 nodes: Relu, QuantizeLinear\n  CPU: op 2 Relu \"act\"");
}

static void expect_refusal(const char *file, const char *says)
{
    nn_outcome outcome = check_with(file, NULL);
    expect_status(outcome, 2);
    expect_contains(outcome.err, says);
}

Test(assignment, other_files_are_refused)
{
    expect_refusal(scratch_json("a.json", REPORT("nobody")), "another model's report");
    expect_refusal(scratch_json("b.json", "{'format': 1}"), "deviceStat");
    expect_refusal(scratch_text("a.log", "Test Passed\n"), "No. of Operators");
    expect_refusal(scratch_text("b.log", OPERATORS "\n"), "counts no operators");
    expect_refusal(scratch_text("c.log", "\n" OPERATORS " GPU 3\n"), "line 2");
    expect_refusal(scratch_text("d.log", OPERATORS " NPU 1,042 CPU 7\n"),
                   "not a device and its count");
}

Test(assignment, a_report_says_how_many_subgraphs_ran)
{
    for (int ran = 0; ran <= 2; ran++) {
        char text[400];
        snprintf(text, sizeof text,
                 "{\"deviceStat\": [{\"name\": \"NPU\", \"nodeNum\": 3}], \"subgraphStat\": ["
                 "{\"device\": \"CPU\", \"count\": 7}, {\"device\": \"NPU\", \"count\": 2},"
                 "{\"device\": \"Actually running on NPU\", \"count\": %d}]}",
                 ran);
        nn_outcome outcome = check_with(scratch_text("report.json", text), "--json");
        expect_status(outcome, ran < 2);
        cr_expect_eq(number_at(parsed(outcome.out), "assignment.npu_subgraphs"), 2);
        cr_expect_eq(number_at(parsed(outcome.out), "assignment.running_subgraphs"), ran);
    }
}
