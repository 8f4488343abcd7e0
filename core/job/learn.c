/* The rounds of the sinks that learn; see SG_LEARNING. A round is a run of all
 * events, with no output folder and a program of fewer steps. */
#include "job/run/slot.h"

/* Another sink that learns provides what it knows without running. */
static void wake(step_t *step)
{
    step->rests = false;
    for (uint32_t i = 0; i < step->n_links; i++) {
        const product_t *product = step->links[i].product;
        if (product && product->producer->rests &&
            !product->producer->module.learning) {
            wake(product->producer);
        }
    }
}

/* With no learner, all steps run. */
static sg_status_t set_learner(sg_job_t *job, step_t *learner,
                               sg_error_t *error)
{
    job->learner = learner;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        job->steps[i].rests = learner != NULL;
    }
    if (learner) {
        wake(learner);
    }
    for (uint32_t i = 0; i < job->n_replicas; i++) {
        SG_TRY(program_build(job, &job->replicas[i], error));
    }
    return SG_OK;
}

static void forget_conditions(sg_job_t *job)
{
    pthread_mutex_lock(&job->claim_lock);
    for (uint32_t i = 0; i < job->n_products; i++) {
        epoch_release(job, job->products[i].epoch);
        job->products[i].epoch = NULL;
    }
    pthread_mutex_unlock(&job->claim_lock);
}

static sg_status_t run_round(step_t *step, bool *settled, sg_error_t *error)
{
    sg_job_t *job = step->job;
    job->next_event = 0;
    SG_TRY(run_events(job, error));
    if (atomic_load(&job->cancelled)) {
        return SG_FAIL(error, SG_ERROR_IO,
                       "interrupted while step '%s' was learning", step->name);
    }
    const double begin = sg_now();
    sg_error_set(error, "it failed with no message");
    SG_TRY_AT(
        step->module.learning->conclude(step_self(step, 0), settled, error),
        "step '%s': ", step->name);
    step_spent(step, begin);
    forget_conditions(job);
    return SG_OK;
}

static sg_status_t learn(step_t *step, sg_error_t *error)
{
    SG_TRY(set_learner(step->job, step, error));
    for (uint32_t round = 1; round <= SG_MAX_ROUNDS; round++) {
        bool settled = false;
        SG_TRY(run_round(step, &settled, error));
        if (settled) {
            step->host.report_number(&step->host, "rounds", round);
            return SG_OK;
        }
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "step '%s' has not settled after the limit of %d rounds",
                   step->name, SG_MAX_ROUNDS);
}

static step_t *next_learner(const sg_job_t *job, step_t *from)
{
    while (from < job->steps + job->n_steps && !from->module.learning) {
        from++;
    }
    return from < job->steps + job->n_steps ? from : NULL;
}

sg_status_t learn_all(sg_job_t *job, sg_error_t *error)
{
    step_t *step = next_learner(job, job->steps);
    if (!step || job->has_learnt) {
        return SG_OK;
    }
    if (job->learner) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "step '%s' has failed to learn; create another job",
                       job->learner->name);
    }
    const uint32_t shard = job->options.shard, n_shards = job->options.n_shards;
    struct output *const output = job->output;
    job->options.shard = 0;
    job->options.n_shards = 1;
    job->output = NULL;
    sg_status_t status = SG_OK;
    for (; step && status == SG_OK; step = next_learner(job, step + 1)) {
        status = learn(step, error);
    }
    job->next_event = job->options.shard = shard;
    job->options.n_shards = n_shards;
    job->output = output;
    SG_TRY(status);
    SG_TRY(set_learner(job, NULL, error));
    job->has_learnt = true;
    return SG_OK;
}

sg_status_t learn_check(const sg_job_t *job, sg_error_t *error)
{
    const step_t *step = next_learner(job, job->steps);
    return step && job->inputs_step
               ? SG_FAIL(error, SG_ERROR_USAGE,
                         "%s: step '%s' learns from all events beforehand, "
                         "which it cannot if they are fed; run it on files, "
                         "and give this job what it wrote in its place",
                         step->where, step->name)
               : SG_OK;
}
