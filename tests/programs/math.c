/* The elementary functions against the C library's, in long double. */
#include <float.h>
#include <sagitta/math.h>

static int n_tests, n_failed;

static void check(const char *name, bool passed)
{
    printf("%s %d - %s\n", passed ? "ok" : "not ok", ++n_tests, name);
    n_failed += !passed;
}

/* In units in the last place of the exact value. */
static void note(double *worst, double found, long double exact)
{
    const double error =
        (double)(fabsl(found - exact) / fabsl(exact)) / DBL_EPSILON;
    *worst = error > *worst || isnan(error) ? error : *worst;
}

static double uniform(uint64_t *state, double reach)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return reach * ((double)(*state >> 11) / (double)(1ull << 52) - 1);
}

int main(void)
{
    double worst[7] = {0};
    uint64_t state = 1;
    for (int i = 0; i < 200000; i++) {
        const double x = uniform(&state, 1),
                     y = uniform(&state, i % 2 ? 1 : 600);
        note(&worst[0], sg_sin(y), sinl(y));
        note(&worst[1], sg_cos(y), cosl(y));
        note(&worst[2], sg_atan2(y, x), atan2l(y, x));
        note(&worst[3], sg_asin(x), asinl(x));
        note(&worst[4], sg_acos(x), acosl(x));
        note(&worst[5], sg_exp(y), expl(y));
        note(&worst[6], sg_log(sg_exp(y)), logl(sg_exp(y)));
    }
    static const char *const names[] = {"sin",  "cos", "atan2", "asin",
                                        "acos", "exp", "log"};
    for (int i = 0; i < 7; i++) {
        check(names[i], worst[i] < 4);
    }
    check("axes and zeros", sg_atan2(0, 0) == 0 && sg_atan2(0, -1) == SG_PI &&
                                sg_atan2(-0.0, -1) == -SG_PI &&
                                sg_atan2(1, 0) == SG_PI / 2 && sg_log(1) == 0 &&
                                sg_exp(0) == 1 && sg_sin(0) == 0);
    check("outside the domain",
          isnan(sg_asin(2)) && isnan(sg_log(-1)) && isnan(sg_sin(HUGE_VAL)) &&
              isnan(sg_atan2(NAN, 1)) && isnan(sg_atan2(1, NAN)) &&
              isnan(sg_exp(NAN)) && sg_log(0) == -HUGE_VAL &&
              sg_exp(-1e9) == 0 && sg_exp(1e9) == HUGE_VAL);
    printf("1..%d\n", n_tests);
    return n_failed != 0;
}
