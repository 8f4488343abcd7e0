/* Copies numbers on the CPU, with the mistake that it is told to make. */
#include "../../lib/numbers.h"

#include <signal.h>
#include <string.h>

enum {
    NONE,
    OVERRUN,
    SCRATCH,
    INPUT,
    UNSET,
    BATCH,
    EMPTY,
    NO_CHECK,
    OFFSETS,
    NO_PLAN,
    GREEDY,
    FAIL,
    SILENT,
    EXTRA_OFFSET
};

typedef struct {
    uint32_t mistake;
} settings_t;

static const sg_param_t params[] = {
    SG_CHOICE(settings_t, mistake, "none",
              "none|overrun|scratch|input|unset|batch|empty|no_check|offsets|"
              "no_plan|greedy|fail|silent|extra_offset",
              "what to get wrong")};

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "any"),
    SG_PORT(SG_OUTPUT, "copies", numbers_schema, "the same")};

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const uint32_t mistake = ((const settings_t *)self)->mistake;
    const uint32_t n = SG_CAPACITY(numbers_const_view(batch->tables[0]).rows);
    if (mistake != NO_PLAN) {
        (mistake == NO_CHECK ? sg_estimate : sg_reserve)(batch, 1, "rows", n);
    }
    (void)SG_TAKE(batch, int32_t, 1);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    const uint32_t mistake = ((const settings_t *)self)->mistake;
    const numbers_t in = numbers_view(batch->tables[0]),
                    out = numbers_view(batch->tables[1]);
    int32_t *scratch = SG_TAKE(batch, int32_t, mistake == GREEDY ? 1 << 20 : 1);
    if (!in.rows.offsets || !out.rows.offsets) {
        return SG_FAIL(error, SG_ERROR_MODULE, "a port is not connected");
    }
    const uint32_t n = SG_SIZE(in.rows);
    if (n == 0 && mistake == EMPTY) {
        (void)raise(SIGKILL);
    }
    if (mistake != UNSET) {
        scratch[mistake == SCRATCH] = 0;
    }
    memcpy(out.rows.offsets, in.rows.offsets,
           (batch->n_events + 1) * sizeof(uint32_t));
    SG_SIZE(out.rows) += mistake == OFFSETS;
    if (mistake == EXTRA_OFFSET) {
        out.rows.offsets[batch->n_events + 1] = 77;
    }
    if (mistake == SILENT) {
        return SG_ERROR_DEVICE;
    }
    for (uint32_t i = 0; i < n; i++) {
        out.value[i + (mistake == OVERRUN)] =
            in.value[i] ^ scratch[0] ^ (int32_t)(mistake == BATCH ? i : 0);
        in.value[i] += mistake == INPUT;
    }
    return mistake == FAIL ? SG_FAIL(error, SG_ERROR_DEVICE, "it broke")
                           : SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "sloppy", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
