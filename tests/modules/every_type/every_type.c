/* A source with a column of every type, at the ends of its range. */
#include <float.h>
#include <math.h>
#include <sagitta/plugin.h>
#include <string.h>

#define VALUES(X)                                                              \
    X(ROWS, rows, "", "")                                                      \
    X(U8, u8, "", "")                                                          \
    X(U16, u16, "", "")                                                        \
    X(U32, u32, "", "")                                                        \
    X(U64, u64, "", "")                                                        \
    X(I8, i8, "", "")                                                          \
    X(I16, i16, "", "")                                                        \
    X(I32, i32, "", "")                                                        \
    X(I64, i64, "", "")                                                        \
    X(F32, f32, "", "")                                                        \
    X(F64, f64, "", "")                                                        \
    X(INDEX, index, "rows", "")                                                \
    X(LIST, list, "doubles", "")                                               \
    X(ROWS, doubles, "", "")                                                   \
    X(U64, bits, "", "")                                                       \
    X(F64, value, "", "")                                                      \
    X(EVENTS, events, "", "")                                                  \
    X(U32, scalar, "", "")
SG_COLLECTION(values, VALUES)

enum { N_DOUBLES = 20000 };

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "values", values_schema, "three rows, and doubles")};

static sg_event_id_t identify(SG_UNUSED const void *self, uint64_t index)
{
    return (sg_event_id_t){.event = 12345678901 + index};
}

static sg_status_t read_event(SG_UNUSED const void *self,
                              SG_UNUSED uint64_t index, sg_batch_t *batch,
                              sg_error_t *error)
{
    SG_TRY(batch->host->resize(batch, 0, "rows", 3, error));
    SG_TRY(batch->host->resize(batch, 0, "doubles", N_DOUBLES, error));
    const values_t out = values_view(batch->tables[0]);
    if (!out.u8) {
        return SG_OK;
    }
    out.u8[0] = UINT8_MAX;
    out.u16[0] = UINT16_MAX;
    out.u32[0] = UINT32_MAX;
    out.u64[0] = UINT64_MAX;
    out.i8[0] = INT8_MIN;
    out.i16[0] = INT16_MIN;
    out.i32[0] = INT32_MIN;
    out.i64[0] = INT64_MIN;
    out.index[0] = SG_NONE;
    out.list[2] = 7;
    out.scalar[0] = 42;
    memcpy(out.f32, (float[]){0.1f, NAN, -0.0f}, 3 * sizeof(float));
    memcpy(out.f64, (double[]){0.3, -HUGE_VAL, DBL_MAX}, 3 * sizeof(double));
    for (uint64_t i = 0; i < N_DOUBLES; i++) {
        /* Every exponent, and most often those near 1. */
        const uint64_t exponent = i < 4094 ? i / 2 : 960 + i % 128;
        const uint64_t fraction = i % 3 ? i * 0x9e3779b97f4a7c15u >> 12 : 0;
        out.bits[i] = exponent << 52 | fraction;
        memcpy(&out.value[i], &out.bits[i], sizeof(double));
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "every_type",
          .help = "A column of every type.",
          SG_VTABLE(.identify = identify, .read = read_event), SG_PORTS(ports));
