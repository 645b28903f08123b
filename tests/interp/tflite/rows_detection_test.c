#include "tests/support.h"

/* Written by the flatbuffers package for Python: max_detections = 2, max_classes_per_detection = 1,
 * num_classes = 1, nms_iou_threshold = 0.5, x_scale = 4, y_scale = 2, w_scale = h_scale = 1. */
static const char OPTIONS[] =
    "109,97,120,95,100,101,116,101,99,116,105,111,110,115,0,109,97,120,95,99,108,97,115,115,101,"
    "115,95,112,101,114,95,100,101,116,101,99,116,105,111,110,0,110,117,109,95,99,108,97,115,115,"
    "101,115,0,110,109,115,95,105,111,117,95,116,104,114,101,115,104,111,108,100,0,120,95,115,99,"
    "97,108,101,0,121,95,115,99,97,108,101,0,119,95,115,99,97,108,101,0,104,95,115,99,97,108,101,"
    "0,8,9,90,106,54,67,22,39,32,8,0,0,0,1,0,0,0,8,0,0,0,0,0,128,63,1,0,0,0,2,0,0,0,0,0,"
    "0,63,1,0,0,0,0,0,128,63,0,0,128,64,0,0,0,64,14,6,6,14,6,14,14,14,40,38,1";

/* The outputs are declared as converters do it: without a shape, and here with the wrong type. */
static const char *postprocess_model(const char *options)
{
    return model_from_json(
        "ssd",
        nn_arena_format(
            test_arena(),
            "{version:3, operator_codes:[{builtin_code:CUSTOM, deprecated_builtin_code:32,"
            " custom_code:'TFLite_Detection_PostProcess'}], subgraphs:[{tensors:[{shape:[1,1,4]},"
            " {shape:[1,1,2]}, {shape:[1,4]}, {type:UINT8}, {}, {}, {}], inputs:[0,1,2],"
            " outputs:[3,4,5,6], operators:[{inputs:[0,1,2], outputs:[3,4,5,6],"
            " custom_options:[%s]}]}]}",
            options));
}

Test(tflite_detection, postprocess_reads_its_options_and_shapes_its_outputs)
{
    nn_runner *runner = runner_for(load_model(postprocess_model(OPTIONS)), NULL);
    nn_tensor in[] = {F32(SHAPE(1, 1, 4), 1, 4, 0, 0), F32(SHAPE(1, 1, 2), 0, 0.75),
                      F32(SHAPE(1, 4), 8, 3, 2, 1)};
    nn_error error;
    for (int k = 0; k < 3; k++)
        assert_ok(&error, nn_runner_set(runner, k, &in[k], &error));
    assert_ok(&error, nn_runner_run(runner, &error));
    expect_tensor(nn_runner_tensor(runner, 3), F32(SHAPE(1, 2, 4), 8, 3.5, 10, 4.5, 0, 0, 0, 0), 0);
    expect_tensor(nn_runner_tensor(runner, 4), F32(SHAPE(1, 2), 0, 0), 0);
    expect_tensor(nn_runner_tensor(runner, 5), F32(SHAPE(1, 2), 0.75, 0), 0);
    expect_tensor(nn_runner_tensor(runner, 6), F32(SHAPE(1), 1), 0);
}

Test(tflite_detection, postprocess_refuses_damaged_or_missing_options)
{
    nn_outcome run = NNREF("run", postprocess_model("1,2,3"), "--random", "1");
    expect_status(run, 2);
    expect_contains(run.err, "not a sound FlexBuffer map");
    run = NNREF("run", postprocess_model("0,0,1,0,0,36,1"), "--random", "1"); /* an empty map */
    expect_status(run, 2);
    expect_contains(run.err, "its custom options lack max_detections");
}
