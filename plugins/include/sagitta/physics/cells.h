/* Cells: the raw input. They may come in any order, and may repeat. */
#ifndef SAGITTA_PHYSICS_CELLS_H
#define SAGITTA_PHYSICS_CELLS_H

#include <sagitta/soa.h>

#define SG_CELLS(X)                                                            \
    X(ROWS, rows, "", "one row per cell")                                      \
    X(INDEX, module, "modules", "the cell's module")                           \
    X(U16, channel0, "", "channel along local 0")                              \
    X(U16, channel1, "", "channel along local 1")                              \
    X(F32, value, "", "charge")                                                \
    X(ROWS, modules, "", "the event's modules, by ascending geometry id")      \
    X(U64, geometry_id, "", "ACTS geometry id")
SG_COLLECTION(sg_cells, SG_CELLS)

#endif
