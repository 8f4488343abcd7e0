/* sagitta graph: a workflow in the DOT language. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

static void print_escaped(const char *text)
{
    for (; *text; text++) {
        printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    }
}

static void print_node(size_t index, json_object *step)
{
    const char *kind = text_of(step, "kind");
    printf("    step%zu [shape=%s, label=\"", index,
           strcmp(kind, "algorithm") == 0  ? "box"
           : strcmp(kind, "provider") == 0 ? "cylinder"
                                           : "ellipse");
    print_escaped(text_of(step, "name"));
    printf("\\n(");
    print_escaped(text_of(step, "plugin"));
    printf(")\"];\n");
}

static void print_edge(json_object *steps, size_t to, json_object *input)
{
    json_object *step, *output;
    for (size_t from = 0; (step = item_of(steps, from)); from++) {
        for (size_t i = 0; (output = item_of(member(step, "outputs"), i));
             i++) {
            if (json_object_equal(input, output)) {
                printf("    step%zu -> step%zu [%slabel=\"", from, to,
                       strcmp(text_of(step, "kind"), "provider") == 0 ||
                               strcmp(text_of(step, "kind"), "sink") == 0
                           ? "style=dashed, "
                           : "");
                print_escaped(json_object_get_string(input));
                printf("\"];\n");
            }
        }
    }
}

static sg_status_t print_graph(const sg_workflow_t *workflow, sg_error_t *error)
{
    char *text;
    json_object *steps, *step, *input;
    SG_TRY(json_of(sg_workflow_describe(workflow, &text, error), &text, &steps,
                   error));
    printf("digraph workflow {\n");
    for (size_t i = 0; (step = item_of(steps, i)); i++) {
        print_node(i, step);
        for (size_t k = 0; (input = item_of(member(step, "inputs"), k)); k++) {
            print_edge(steps, i, input);
        }
    }
    printf("}\n");
    json_object_put(steps);
    return SG_OK;
}

int sg_command_graph(int argc, char **argv)
{
    request_t request;
    sg_error_t error;
    int status = request_read(argc, argv, "", &request);
    if (status == 0) {
        status = cli_status(print_graph(request.workflow, &error), &error);
    }
    sg_workflow_free(request.workflow);
    return status;
}
