/* ---- The values of a fitted kernel ---- */
#ifndef GOSPA_MLG_QUERY_H
#define GOSPA_MLG_QUERY_H

#include "embed.h"

GOSPA_API gospa_status gospa_mlg_gram(const gospa_context *context, const gospa_mlg *mlg,
                                      double *values, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, context, error);
    if (mlg && values)
        gospa_mlg_anchor_gram(&call, &mlg->stages[mlg->options.levels + 1].anchors,
                              "comparing graphs", values);
    else
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT,
                   "the fitted object or the array for the values is null");
    return gospa_end(&call);
}

GOSPA_PRIVATE void gospa_mlg_query(gospa_call *call, const gospa_mlg *mlg,
                                   const gospa_mlg_graph *graphs, size_t count, double *values) {
    gospa_mlg_climb climb;
    int going = gospa_mlg_begin_climb(call, graphs, count, mlg->kind, &mlg->options, &climb) &&
                gospa_mlg_embedding_stage(&climb);
    while (going && gospa_mlg_step_up(&climb) && !gospa_mlg_at_top(&climb))
        going = gospa_mlg_give_features(&climb, mlg);
    if (!gospa_failed(call)) {
        gospa_mlg_embed_job job = {&climb,           mlg,  NULL,   climb.graph_count,
                                   climb.node_count, NULL, values, NULL};
        gospa_mlg_run(&job);
    }
    gospa_mlg_end_climb(&climb);
}

GOSPA_API gospa_status gospa_mlg_rows(const gospa_context *context, const gospa_mlg *mlg,
                                      const gospa_graph *queries, size_t query_count,
                                      double *values, gospa_error *error) {
    gospa_call call;
    gospa_begin(&call, context, error);
    if (mlg && (values || query_count == 0)) {
        int kind = mlg->kind;
        const gospa_mlg_graph *graphs = gospa_mlg_read_graphs(
            &call, queries, query_count, GOSPA_MLG_MAX_NODES, &mlg->options, &kind);
        if (graphs)
            gospa_mlg_query(&call, mlg, graphs, query_count, values);
    } else {
        gospa_fail(&call, GOSPA_ERROR_ARGUMENT,
                   "the fitted object or the array for the values is null");
    }
    return gospa_end(&call);
}

#endif /* GOSPA_MLG_QUERY_H */
