/* Files and processes, for tests of front ends and commands. Tests run from the project's root. */
#ifndef NN_TESTS_SUPPORT_H
#define NN_TESTS_SUPPORT_H

#include "interp/runner.h"
#include "tests/harness.h"

#include <stdio.h>
#include <string.h>

/* A path in a folder of this test's own, which is removed when the test ends. */
const char *scratch_path(const char *name);
/* Writes a file there and returns its path. */
const char *scratch_file(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);
/* The same, with ' standing for ". */
const char *scratch_json(const char *name, const char *json);
/* A file's bytes, followed by a NUL. `size` may be NULL. */
char *file_contents(const char *path, size_t *size);

/* The path of the .tflite file that flatc made of tests/models/NAME.json. */
const char *model_path(const char *name);
/* Has flatc build a model from JSON text, in which ' stands for ". Returns its path. */
const char *model_from_json(const char *name, const char *json);

/* These last until the test ends. `options` may be NULL. */
const nn_model *load_model(const char *path);
nn_runner *runner_for(const nn_model *model, const nn_plan_options *options);

typedef struct {
    int status; /* the exit status, or -1 after a signal */
    const char *out, *err;
} nn_outcome;

/* NNREF("run", model, "--random", "1") */
#define NNREF(...) run_program((const char *[]){built_path("nnref"), __VA_ARGS__, NULL})
nn_outcome run_program(const char *const *arguments);
/* A path in the build folder. */
const char *built_path(const char *name);

#define expect_contains(text, part)                                                                \
    cr_expect(strstr(text, part) != NULL, "\"%s\" is not in:\n%s", part, text)
#define expect_status(outcome, wanted)                                                             \
    cr_expect((outcome).status == (wanted), "exit %d:\n%s%s", (outcome).status, (outcome).out,     \
              (outcome).err)

#endif
